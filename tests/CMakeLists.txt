find_package(GTest REQUIRED)
find_package(fmt REQUIRED)

# weft_test(NAME SOURCES ... LIBRARIES ... LABELS ...) makes bin/test-NAME, which CTest runs as one test.
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  weft_program(test-${name} ${arg_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock_main)
  if(NOT MSVC)
    # Optimising a test's own code takes longer than it saves.
    target_compile_options(test-${name} PRIVATE -O0)
  endif()
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
