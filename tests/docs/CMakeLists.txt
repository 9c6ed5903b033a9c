if(NOT TARGET weft_tutorial)
  weft_skipped_test(docs "WEFT_PROGRAMS is off")
  return()
endif()

weft_test(docs SOURCES concepts_test.cpp mistakes_test.cpp tutorial_test.cpp LIBRARIES weft_tutorial LABELS gpu)

add_test(NAME docs-quote-tested-code
         COMMAND ${CMAKE_COMMAND} "-DPAGES=README.md;docs/concepts.md;docs/tutorial.md" -P ${CMAKE_CURRENT_SOURCE_DIR}/quotes.cmake
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
