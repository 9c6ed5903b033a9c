weft_test_library(test_frames generator.cpp sketch.cpp trial.cpp)
target_link_libraries(test_frames PUBLIC weft_frame_file)

weft_test(random-plans SOURCES plans_test.cpp LIBRARIES test_frames LABELS planner)

weft_test(random-replays SOURCES arrivals_test.cpp commands_test.cpp replays_test.cpp
          LIBRARIES test_frames weft_inspect weft::weft
          LABELS gpu)
weft_test_on_other_drivers(random-replays)
