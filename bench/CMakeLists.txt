find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

add_library(weft_bench_views STATIC views.cpp)
weft_defaults(weft_bench_views)
target_include_directories(weft_bench_views PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_bench_views PUBLIC weft_frame_file fmt::fmt)

weft_program(weft-bench-views make_views.cpp)
target_link_libraries(weft-bench-views PRIVATE weft_bench_views)

weft_program(weft-bench-plans plans/main.cpp plans/synthetic.cpp)
target_link_libraries(weft-bench-plans PRIVATE weft_bench_views)
set_source_files_properties(make_views.cpp plans/main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

# Weft and the hand-written code run the same SPIR-V.
foreach(shader filter.comp gather.comp cover.vert shade.frag mesh.vert sprite.vert sprite.frag)
  add_custom_command(
    OUTPUT ${shader}.inc
    COMMAND Vulkan::glslangValidator --quiet -V -x -o ${shader}.inc ${CMAKE_CURRENT_SOURCE_DIR}/gpu/shaders/${shader}
    DEPENDS gpu/shaders/${shader})
  list(APPEND compiled_shaders ${shader}.inc)
endforeach()

weft_program(weft-bench-gpu gpu/main.cpp gpu/bench.cpp gpu/raw.cpp gpu/shaders.cpp gpu/chains.cpp gpu/scheduling.cpp gpu/frames.cpp
             gpu/forks.cpp gpu/draws.cpp gpu/starts.cpp gpu/transfers.cpp ${compiled_shaders})
target_include_directories(weft-bench-gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(gpu/main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft-bench-gpu PRIVATE weft_bench_views weft_inspect weft_weft Threads::Threads)

if(TARGET weft_webgpu)
  weft_program(weft-bench-webgpu webgpu/main.cpp webgpu/hand.cpp webgpu/passes.cpp webgpu/draws.cpp gpu/bench.cpp)
  target_include_directories(weft-bench-webgpu PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_source_files_properties(webgpu/main.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(weft-bench-webgpu PRIVATE weft_weft weft_webgpu fmt::fmt)
endif()
