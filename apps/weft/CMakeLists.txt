find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

weft_program(weft main.cpp command.cpp table.cpp plan.cpp verify.cpp replay.cpp bench.cpp allocations.cpp named_frame.cpp
             report.cpp)
target_include_directories(weft PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft PRIVATE weft_inspect weft_report weft_weft CLI11::CLI11 fmt::fmt)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
  # The parser of arguments runs once, and is slow to optimise.
  set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
