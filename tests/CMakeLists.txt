find_package(GTest REQUIRED)
find_package(fmt REQUIRED)

# Registers a run of a program as a test, with a shader cache of its own.
function(weft_add_test name program)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
                                          XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/tests/cache/${name})
endfunction()

# weft_test(NAME SOURCES ... LIBRARIES ... LABELS ...) makes bin/test-NAME, which CTest runs as one test. The target
# tests-LABEL builds every test with that label:
#   planner  needs no device, and also runs under ASan and UBSan
#   threads  also runs under TSan, on the "null" backend without validation
#   gpu      needs a driver
#   window   needs a display too
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  weft_program(test-${name} ${arg_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock_main)
  if(NOT MSVC)
    # Optimising a test's own code takes longer than it saves.
    target_compile_options(test-${name} PRIVATE -O0)
  endif()
  weft_add_test(${name} test-${name})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
  foreach(label ${arg_LABELS})
    if(NOT TARGET tests-${label})
      add_custom_target(tests-${label})
    endif()
    add_dependencies(tests-${label} test-${name})
  endforeach()
endfunction()

# weft_test_library(NAME SOURCE...) holds code that tests run a lot, so it is optimised like the product.
function(weft_test_library name)
  add_library(${name} STATIC ${ARGN})
  weft_defaults(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE fmt::fmt)
endfunction()

# weft_skipped_test(NAME REASON) stands for a test that cannot be built or run here. `./dev test` lists it.
function(weft_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "[  SKIPPED ] ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# weft_test_variant(NAME VARIANT VARIABLE=VALUE...) runs bin/test-NAME again as NAME@VARIANT, on another driver or
# executor. In CI, only such runs may skip a test for a feature that is missing.
function(weft_test_variant name variant)
  weft_add_test(${name}@${variant} test-${name})
  set_tests_properties(${name}@${variant} PROPERTIES LABELS gpu ENVIRONMENT "${ARGN}")
endfunction()

find_file(WEFT_DRIVER_system-lavapipe lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json PATHS /usr/share/vulkan/icd.d
          NO_DEFAULT_PATH)
find_file(WEFT_DRIVER_swiftshader vk_swiftshader_icd.json PATHS /usr/lib/chromium NO_DEFAULT_PATH)

# Runs bin/test-NAME on the system's lavapipe and on SwiftShader too.
# Further arguments are variables of the environment.
function(weft_test_on_other_drivers name)
  foreach(driver system-lavapipe swiftshader)
    if(WEFT_DRIVER_${driver})
      weft_test_variant(${name} ${driver} VK_DRIVER_FILES=${WEFT_DRIVER_${driver}} WEFT_DEVICE= ${ARGN})
    else()
      weft_skipped_test(${name}@${driver} "the driver is not installed")
    endif()
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
