set(bench ${PROJECT_SOURCE_DIR}/bench)
weft_test(plan SOURCES errors_test.cpp phases_test.cpp quality_test.cpp queues_test.cpp ${bench}/views.cpp
          ${bench}/plans/synthetic.cpp LIBRARIES weft_frame_file test_frame_paths LABELS planner)
target_include_directories(test-plan PRIVATE ${bench})
