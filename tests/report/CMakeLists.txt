find_package(nlohmann_json REQUIRED)

weft_test(report SOURCES report_test.cpp LIBRARIES weft_report test_frames nlohmann_json::nlohmann_json LABELS planner)
