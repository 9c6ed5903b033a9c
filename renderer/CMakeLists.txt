find_package(glm REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb)
pkg_check_modules(tinygltf REQUIRED IMPORTED_TARGET tinygltf)

file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
add_custom_command(
  OUTPUT embedded_shaders.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/shaders -DOUTPUT=embedded_shaders.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_shaders.cmake
  DEPENDS embed_shaders.cmake ${shaders})

# It is not made with weft_library, since it must see nothing of src/.
add_library(
  weft_renderer STATIC
  camera.cpp
  renderer.cpp
  shaders.cpp
  embedded_shaders.inc
  gltf/accessors.cpp
  gltf/document.cpp
  gltf/gltf.cpp
  gltf/materials.cpp
  gltf/primitives.cpp
  gltf/properties.cpp
  scene/gpu_grass.cpp
  scene/gpu_scene.cpp
  scene/landscape.cpp
  scene/noise.cpp
  scene/pictures.cpp
  scene/shapes.cpp
  scene/stage.cpp
  scene/terrain.cpp)
weft_defaults(weft_renderer)
target_include_directories(weft_renderer PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft_renderer PUBLIC weft::weft glm::glm
                                    PRIVATE nlohmann_json::nlohmann_json PkgConfig::stb PkgConfig::tinygltf)
