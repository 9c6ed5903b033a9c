if(NOT TARGET weft_webgpu)
  weft_skipped_test(webgpu "wgpu-native is not installed")
  return()
endif()

weft_test(webgpu SOURCES interop_test.cpp LIBRARIES weft::weft weft::webgpu LABELS gpu)

# The suites that every executor must pass.
foreach(suite conformance conformance-threads pipeline pipeline-builds replay examples)
  if(TARGET test-${suite})
    weft_test_variant(${suite} webgpu WEFT_BACKEND=webgpu)
  endif()
endforeach()

# WebGPU cannot ask a window for its size, and has no VkSurfaceKHR.
if(TARGET test-vulkan-window)
  weft_test_variant(vulkan-window webgpu WEFT_BACKEND=webgpu "GTEST_FILTER=-*NoticeByThemselves*:*UsersOwnSurface")
endif()

if(TARGET demo_command)
  find_package(glm REQUIRED)
  weft_test(webgpu-demo SOURCES demo_test.cpp LIBRARIES demo_command glm::glm PkgConfig::stb LABELS gpu)
  add_test(NAME renderer-names-no-executor COMMAND sh -c "! grep -rniE 'webgpu|wgpu|vulkan|[.]backend' ."
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/renderer)
endif()
