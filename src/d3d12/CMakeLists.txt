option(WEFT_D3D12 "Build the Direct3D 12 executor: on Windows, or where vkd3d is found" ON)
if(NOT WIN32)
  find_path(WEFT_VKD3D_INCLUDE_DIR vkd3d.h HINTS ${WEFT_VKD3D_PREFIX}/include PATH_SUFFIXES vkd3d)
  if(WEFT_VKD3D_INCLUDE_DIR AND EXISTS ${WEFT_VKD3D_INCLUDE_DIR}/vkd3d.h)
    file(STRINGS ${WEFT_VKD3D_INCLUDE_DIR}/vkd3d.h vkd3d_serves REGEX VKD3D_API_VERSION_2_1)
  endif()
endif()
if(NOT (WEFT_D3D12 AND (WIN32 OR vkd3d_serves)))
  unset(WEFT_VKD3D_INCLUDE_DIR CACHE)
  message(STATUS "The Direct3D 12 executor is not built: it needs Windows, or the headers of vkd3d 2.1")
  return()
endif()

find_package(spirv_cross_core REQUIRED)
find_package(spirv_cross_glsl REQUIRED)
find_package(spirv_cross_hlsl REQUIRED)

weft_library(d3d12 api.cpp barriers.cpp clears.cpp command_list.cpp convert.cpp copies.cpp descriptor_heap.cpp device.cpp
                   hlsl.cpp indirect.cpp interop.cpp lowering.cpp pipelines.cpp programs.cpp queues.cpp resources.cpp
                   states.cpp transitions.cpp views.cpp)
target_sources(weft_d3d12 PRIVATE hlsl_bytecode.cpp hlsl_spirv.cpp hlsl_text.cpp hlsl_writer.cpp)
add_subdirectory(check)
target_link_libraries(weft_d3d12 PUBLIC weft_core PRIVATE spirv-cross-core spirv-cross-glsl spirv-cross-hlsl)
if(WIN32)
  target_sources(weft_d3d12 PRIVATE windows_compiler.cpp windows_platform.cpp windows_swapchain.cpp)
  target_link_libraries(weft_d3d12 PRIVATE d3d12 dxgi d3dcompiler)
else()
  target_sources(weft_d3d12 PRIVATE vkd3d_compiler.cpp vkd3d_hlsl.cpp vkd3d_platform.cpp vkd3d_quirks.cpp vkd3d_tokens.cpp)
  # Its libraries are opened at run time.
  target_include_directories(weft_d3d12 SYSTEM PUBLIC $<BUILD_INTERFACE:${WEFT_VKD3D_INCLUDE_DIR}>)
  target_link_libraries(weft_d3d12 PRIVATE weft_vulkan ${CMAKE_DL_LIBS})
  target_sources(weft_d3d12 PRIVATE vkd3d_shared.cpp vkd3d_spirv.cpp vkd3d_vulkan.cpp)
endif()

# Programs get Direct3D's headers only if they link weft::d3d12 themselves.
target_link_libraries(weft_weft PRIVATE weft_d3d12)
set_property(SOURCE ../backends.cpp TARGET_DIRECTORY weft_weft APPEND PROPERTY COMPILE_DEFINITIONS WEFT_HAS_D3D12)
