weft_test(d3d12-states SOURCES rules_test.cpp schedules_test.cpp LIBRARIES test_frames weft_d3d12)
