if(NOT TARGET weft_d3d12)
  weft_skipped_test(d3d12 "the Direct3D 12 executor is not built")
  return()
endif()

add_subdirectory(states)
