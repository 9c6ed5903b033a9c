weft_test(plan SOURCES errors_test.cpp phases_test.cpp quality_test.cpp ${PROJECT_SOURCE_DIR}/bench/views.cpp
          LIBRARIES weft_frame_file test_frame_paths LABELS planner)
target_include_directories(test-plan PRIVATE ${PROJECT_SOURCE_DIR}/bench)
