if(NOT TARGET weft-demo)
  return()
endif()

find_package(glm REQUIRED)

weft_test(
  renderer
  SOURCES effects_test.cpp gltf_files_test.cpp gltf_test.cpp imgui_test.cpp landscape_test.cpp particles_test.cpp
          settings_test.cpp studio.cpp
  LIBRARIES weft_renderer weft::imgui PkgConfig::stb
  LABELS gpu)
set_source_files_properties(landscape_test.cpp PROPERTIES COMPILE_DEFINITIONS
                                                          WEFT_REFERENCES="${CMAKE_CURRENT_SOURCE_DIR}/references")

add_library(demo_command STATIC command.cpp)
weft_defaults(demo_command)
target_include_directories(demo_command PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_dependencies(demo_command weft-demo)
target_compile_definitions(demo_command PRIVATE WEFT_DEMO="$<TARGET_FILE:weft-demo>"
                                                WEFT_SHARED_MODELS="${PROJECT_SOURCE_DIR}/../shared/models")

weft_test(demo SOURCES demo_test.cpp LIBRARIES demo_command glm::glm PkgConfig::stb LABELS gpu)

find_package(X11)
if(X11_FOUND)
  weft_test(demo_window SOURCES window_test.cpp LIBRARIES demo_command X11::X11 LABELS window)
else()
  weft_skipped_test(demo_window "Xlib is not installed")
endif()
