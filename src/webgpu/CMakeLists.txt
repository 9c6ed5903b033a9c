option(WEFT_WEBGPU "Build the WebGPU executor, if wgpu-native is found" ON)
find_library(WEFT_WGPU_LIBRARY wgpu_native HINTS ${WEFT_EXTRA_PREFIX}/lib)
foreach(header webgpu wgpu)
  find_file(WEFT_WGPU_HEADER_${header} ${header}.h HINTS ${WEFT_EXTRA_PREFIX}/include PATH_SUFFIXES webgpu)
endforeach()
if(NOT (WEFT_WEBGPU AND WEFT_WGPU_LIBRARY AND WEFT_WGPU_HEADER_webgpu AND WEFT_WGPU_HEADER_wgpu))
  message(STATUS "The WebGPU executor is not built: it needs wgpu-native 27, with webgpu.h and wgpu.h")
  return()
endif()

# The three files are copied out, so that nothing else in their prefix reaches the compiler or the loader.
set(staged ${PROJECT_BINARY_DIR}/wgpu)
get_filename_component(library_name ${WEFT_WGPU_LIBRARY} NAME)
configure_file(${WEFT_WGPU_LIBRARY} ${staged}/${library_name} COPYONLY)
configure_file(${WEFT_WGPU_HEADER_webgpu} ${staged}/include/webgpu/webgpu.h COPYONLY)
configure_file(${WEFT_WGPU_HEADER_wgpu} ${staged}/include/webgpu/wgpu.h COPYONLY)
add_library(wgpu::native SHARED IMPORTED GLOBAL)
set_target_properties(wgpu::native PROPERTIES IMPORTED_LOCATION ${staged}/${library_name} IMPORTED_NO_SONAME ON
                                              IMPORTED_IMPLIB ${staged}/${library_name})
target_include_directories(wgpu::native INTERFACE ${staged}/include)

find_package(spirv_cross_core REQUIRED)
weft_library(webgpu api.cpp blocks.cpp command_list.cpp convert.cpp device.cpp extensions.cpp lowering.cpp matrices.cpp
                    misreadings.cpp native.cpp pipelines.cpp programs.cpp queue.cpp render_pass.cpp resources.cpp
                    spirv.cpp surface.cpp transfers.cpp varyings.cpp)
target_link_libraries(weft_webgpu PUBLIC weft_core $<BUILD_INTERFACE:wgpu::native> PRIVATE spirv-cross-core)
# Programs get WebGPU's headers only if they link weft::webgpu themselves.
target_link_libraries(weft_weft PRIVATE weft_webgpu)
target_compile_definitions(weft_weft PRIVATE WEFT_HAS_WEBGPU)
