cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 DESCRIPTION "A render graph" LANGUAGES C CXX)

option(WEFT_PROGRAMS "Build the command-line tool, the demo, the examples and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WERROR "Treat warnings as errors" OFF)

include(cmake/Targets.cmake)

add_subdirectory(src)

if(WEFT_PROGRAMS)
  foreach(folder renderer apps examples bench)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
