weft_test(hazards SOURCES plans_test.cpp LIBRARIES test_frames LABELS planner)
