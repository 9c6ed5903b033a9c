foreach(check links quotes)
  add_test(NAME docs-${check} COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

if(NOT TARGET weft_tutorial)
  weft_skipped_test(docs "WEFT_PROGRAMS is off")
  return()
endif()

find_package(glm REQUIRED)

weft_test(
  docs
  SOURCES concepts_test.cpp mistakes_test.cpp pages_test.cpp tutorial_test.cpp
  LIBRARIES weft_tutorial weft::inspect weft::report glm::glm
  LABELS gpu)

add_library(test-docs-fragments OBJECT fragments.cpp)
weft_defaults(test-docs-fragments)
target_link_libraries(test-docs-fragments PRIVATE weft::vulkan weft::inspector)
if(NOT MSVC)
  target_compile_options(test-docs-fragments PRIVATE -O0 -Wno-unused-variable)
endif()
if(TARGET weft_webgpu)
  target_sources(test-docs-fragments PRIVATE webgpu_fragments.cpp)
  target_link_libraries(test-docs-fragments PRIVATE weft::webgpu)
endif()
add_dependencies(test-docs test-docs-fragments)
