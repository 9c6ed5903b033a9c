cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 DESCRIPTION "A render graph" LANGUAGES C CXX)

option(WEFT_PROGRAMS "Build the command-line tool, the demo, the examples and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_PLANNER_ONLY "Build weft::plan and nothing else" OFF)
set(WEFT_EXTRA_PREFIX "" CACHE PATH "Where else to look for VMA and wgpu-native")
set(WEFT_VKD3D_PREFIX "" CACHE PATH "Where else to look for vkd3d")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE Release)
endif()
if(WEFT_PLANNER_ONLY)
  set(WEFT_PROGRAMS OFF)
  set(WEFT_TESTS OFF)
endif()

include(cmake/Targets.cmake)

add_subdirectory(src)

if(WEFT_PROGRAMS)
  foreach(folder renderer apps examples bench)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()

if(WEFT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
