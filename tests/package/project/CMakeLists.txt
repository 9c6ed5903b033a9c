# A project outside Weft. It takes the library from WEFT_URL if that is set, and otherwise from an installed package.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
elseif(COMPONENTS)
  find_package(weft 0.1 REQUIRED COMPONENTS ${COMPONENTS})
else()
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(plan plan.cpp)
target_link_libraries(plan PRIVATE weft::plan)

if(TARGET weft::weft)
  add_executable(draw draw.cpp)
  target_link_libraries(draw PRIVATE weft::weft)
endif()
