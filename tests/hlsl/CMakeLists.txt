if(NOT TARGET weft_d3d12 OR WIN32)
  weft_skipped_test(hlsl "vkd3d is not installed")
  return()
endif()

weft_test(hlsl SOURCES bytecode_test.cpp constructs_test.cpp translator_test.cpp LIBRARIES weft::weft weft::d3d12 LABELS gpu)
