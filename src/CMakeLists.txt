find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(Threads REQUIRED)

# The folders add their own files to weft_plan and weft_core.
weft_library(plan base/error.cpp base/format.cpp base/structure.cpp)
target_link_libraries(weft_plan PUBLIC tl::expected)
add_subdirectory(plan)
add_subdirectory(verify)
if(WEFT_PLANNER_ONLY)
  return()
endif()

weft_library(core rhi/device.cpp rhi/drivers.cpp rhi/refusals.cpp rhi/rules.cpp rhi/texels.cpp)
target_link_libraries(weft_core PUBLIC weft_plan PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The library with every executor that was built.
weft_library(weft backends.cpp live/capture.cpp)
target_link_libraries(weft_weft PUBLIC weft_core PRIVATE weft_frame_file)

foreach(folder shader pipeline graph runtime vulkan webgpu d3d12 inspect imgui report live)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
