if(NOT TARGET weft_webgpu)
  weft_skipped_test(webgpu "wgpu-native is not installed")
  return()
endif()

weft_test(webgpu SOURCES bundles_test.cpp interop_test.cpp LIBRARIES weft::weft weft::webgpu LABELS gpu)

weft_test(webgpu-rules SOURCES meanings_memory_test.cpp meanings_test.cpp rules_test.cpp LIBRARIES test_conformance
          LABELS gpu)

# wgpu opens Vulkan's loader by name, and gets this one if the program has loaded it.
find_package(Vulkan REQUIRED)
find_package(glfw3 3.3 QUIET)
if(TARGET glfw AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(weft_faulty_loader SHARED faulty_loader.cpp)
  weft_defaults(weft_faulty_loader)
  set_target_properties(weft_faulty_loader PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
                                                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(weft_faulty_loader PRIVATE REAL_LOADER="${Vulkan_LIBRARY}")
  target_link_libraries(weft_faulty_loader PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
  weft_test(webgpu-faults SOURCES faults_test.cpp LIBRARIES weft_faulty_loader weft::weft weft::webgpu glfw
            LABELS gpu window)
else()
  weft_skipped_test(webgpu-faults "it needs Linux and GLFW")
endif()

# The suites that every executor must pass.
foreach(suite webgpu-rules conformance conformance-threads pipeline pipeline-builds replay examples)
  if(TARGET test-${suite})
    weft_test_variant(${suite} webgpu WEFT_BACKEND=webgpu)
  endif()
endforeach()
if(TARGET weft_d3d12)
  weft_test_variant(webgpu-rules d3d12 WEFT_BACKEND=d3d12 GTEST_FILTER=Meanings.*)
endif()

# WebGPU cannot ask a window for its size, and has no VkSurfaceKHR.
if(TARGET test-vulkan-window)
  weft_test_variant(vulkan-window webgpu WEFT_BACKEND=webgpu "GTEST_FILTER=-*NoticeByThemselves*:*UsersOwnSurface")
endif()
