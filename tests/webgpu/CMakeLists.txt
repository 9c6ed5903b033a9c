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
