find_package(Vulkan 1.3.239 REQUIRED)
find_package(spirv_cross_core REQUIRED)

weft_library(vulkan api.cpp barriers.cpp command_list.cpp convert.cpp descriptors.cpp device.cpp features.cpp
                    instance.cpp interop.cpp lowering.cpp memory.cpp null_driver.cpp pipelines.cpp queues.cpp raise.cpp
                    resources.cpp selection.cpp shader_features.cpp shader_limits.cpp surface.cpp swapchain.cpp)
target_link_libraries(weft_vulkan PUBLIC weft_core Vulkan::Headers PRIVATE spirv-cross-core ${CMAKE_DL_LIBS})
target_link_libraries(weft_weft PUBLIC weft_vulkan)

option(WEFT_VMA "Make the Vulkan Memory Allocator the default, if it is found" ON)
find_path(WEFT_VMA_INCLUDE_DIR vk_mem_alloc.h HINTS ${WEFT_EXTRA_PREFIX}/include ${Vulkan_INCLUDE_DIRS} PATH_SUFFIXES vma)
if(WEFT_VMA AND WEFT_VMA_INCLUDE_DIR)
  target_sources(weft_vulkan PRIVATE vma.cpp)
  target_include_directories(weft_vulkan SYSTEM PRIVATE ${WEFT_VMA_INCLUDE_DIR})
  set_source_files_properties(memory.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_HAS_VMA)
endif()
