weft_test_library(test_frame_paths frame_paths.cpp)
set_source_files_properties(frame_paths.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

weft_test(frame-file SOURCES reading_test.cpp writing_test.cpp mutation_test.cpp frame_fuzzer.cpp
          LIBRARIES test_frames test_frame_paths LABELS planner)

weft_test(replay SOURCES replay_test.cpp LIBRARIES test_frames test_frame_paths weft_inspect weft_weft LABELS gpu)
weft_test_on_other_drivers(replay)

if(WEFT_PROGRAMS)
  find_package(nlohmann_json REQUIRED)
  weft_test(cli SOURCES cli_test.cpp LIBRARIES test_frame_paths nlohmann_json::nlohmann_json LABELS gpu)
  add_dependencies(test-cli weft weft-bench-views weft-bench-gpu)
endif()

# Configure with Clang and -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link,address,undefined.
option(WEFT_FUZZ "Build bin/fuzz-frame-file with libFuzzer" OFF)
if(WEFT_FUZZ)
  weft_program(fuzz-frame-file frame_fuzzer.cpp)
  target_link_libraries(fuzz-frame-file PRIVATE weft_frame_file)
  target_link_options(fuzz-frame-file PRIVATE -fsanitize=fuzzer)
endif()
