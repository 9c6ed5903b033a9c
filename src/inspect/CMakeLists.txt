find_package(nlohmann_json REQUIRED)

weft_library(frame_file frame_file.cpp frame_scanner.cpp frame_reader.cpp frame_writer.cpp plan_json.cpp text.cpp)
target_link_libraries(weft_frame_file PUBLIC weft_plan PRIVATE nlohmann_json::nlohmann_json)
