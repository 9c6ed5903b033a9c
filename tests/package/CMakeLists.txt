if(WEFT_PROGRAMS)
  add_test(NAME programs-have-help COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ask ${PROJECT_BINARY_DIR}/bin ${PROJECT_VERSION})
endif()

if(NOT WEFT_INSTALL OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  weft_skipped_test(package "it needs WEFT_INSTALL, and Linux")
  return()
endif()

# This holds the outside project's sources to the same warnings and lint as the rest.
add_library(test-outside OBJECT project/draw.cpp project/plan.cpp)
weft_defaults(test-outside)
target_link_libraries(test-outside PRIVATE weft::weft)

# The outside project is built as this one is, so that it can link these libraries and share their cached objects.
set(options -G${CMAKE_GENERATOR})
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
foreach(variable BUILD_SHARED_LIBS CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS
        CMAKE_CXX_FLAGS_${type} CMAKE_EXE_LINKER_FLAGS WEFT_EXTRA_PREFIX WEFT_WERROR)
  list(APPEND options "-D${variable}=${${variable}}")
endforeach()

foreach(mode installed components fetched)
  add_test(NAME package-${mode}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${mode} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${options})
  set_tests_properties(package-${mode} PROPERTIES LABELS "gpu;package")
endforeach()
# Both install, and so both write the build's manifest.
set_tests_properties(package-installed package-components PROPERTIES RESOURCE_LOCK install)
