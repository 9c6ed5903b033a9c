weft_test(d3d12-states SOURCES rules_test.cpp LIBRARIES weft_d3d12)
