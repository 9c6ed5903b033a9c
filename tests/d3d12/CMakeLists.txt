if(NOT TARGET weft_d3d12)
  weft_skipped_test(d3d12 "the Direct3D 12 executor is not built")
  return()
endif()

add_subdirectory(states)

weft_test(d3d12 SOURCES commands_test.cpp interop_test.cpp LIBRARIES test_conformance weft::d3d12 LABELS gpu)

if(WEFT_DRIVER_system-lavapipe)
  weft_test_variant(d3d12 system-lavapipe VK_DRIVER_FILES=${WEFT_DRIVER_system-lavapipe} WEFT_DEVICE=
                    GTEST_FILTER=D3d12Drivers.*)
endif()

# The suites that every executor must pass. vkd3d has no DXGI, and so no windows.
foreach(suite conformance conformance-threads pipeline pipeline-builds replay random-replays)
  weft_test_variant(${suite} d3d12 WEFT_BACKEND=d3d12)
endforeach()
weft_test_variant(allocations d3d12 WEFT_TEST_COUNT_ON=d3d12 WEFT_TEST_NO_VALIDATION=1)
if(WEFT_PROGRAMS)
  weft_test_variant(examples d3d12 WEFT_BACKEND=d3d12 GTEST_FILTER=*Headless*)
endif()
