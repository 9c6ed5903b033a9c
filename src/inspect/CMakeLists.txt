find_package(nlohmann_json REQUIRED)

weft_library(frame_file frame_file.cpp frame_scanner.cpp frame_reader.cpp frame_writer.cpp peak.cpp plan_json.cpp text.cpp)
target_link_libraries(weft_frame_file PUBLIC weft_plan PRIVATE nlohmann_json::nlohmann_json)

weft_library(inspect plain_frame.cpp replay.cpp replay_copies.cpp replay_programs.cpp replay_shaders.cpp replay_work.cpp)
target_include_directories(weft_inspect SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE_DIR})
target_link_libraries(weft_inspect PUBLIC weft_frame_file weft_core)
