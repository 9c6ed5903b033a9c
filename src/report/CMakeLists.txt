file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=page.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS embed_page.cmake ${page_files})

weft_library(report advice.cpp arrange.cpp barrier_cards.cpp dot.cpp facts.cpp flow.cpp layout.cpp page.cpp page.inc pass_cards.cpp
             report.cpp trace.cpp wording.cpp)
target_include_directories(weft_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft_report PUBLIC weft_frame_file)
