weft_test_library(test_brute_force brute_force.cpp)
target_link_libraries(test_brute_force PUBLIC weft_plan)

weft_test(verify SOURCES barriers_test.cpp mutation_test.cpp resources_test.cpp setting_test.cpp
          LIBRARIES test_brute_force test_frames LABELS planner)
