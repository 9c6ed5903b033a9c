if(NOT (TARGET example-triangle AND TARGET weft-demo AND (TARGET weft_webgpu OR TARGET weft_d3d12)))
  weft_skipped_test(pictures "it needs WEFT_PROGRAMS, and an executor beside Vulkan")
  return()
endif()

find_package(glm REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

weft_test(pictures SOURCES pictures_test.cpp LIBRARIES demo_command glm::glm PkgConfig::stb LABELS gpu)
target_compile_definitions(test-pictures PRIVATE $<$<TARGET_EXISTS:weft_webgpu>:WEFT_HAS_WEBGPU>
                                                 $<$<TARGET_EXISTS:weft_d3d12>:WEFT_HAS_D3D12>)
add_dependencies(test-pictures example-triangle example-cubes example-compute example-history)

add_test(NAME renderer-names-no-executor COMMAND sh -c "! grep -rniE 'webgpu|wgpu|vulkan|d3d12|[.]backend' ."
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/renderer)
