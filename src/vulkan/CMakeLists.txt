find_package(Vulkan 1.3.239 REQUIRED)

weft_library(vulkan api.cpp barriers.cpp command_list.cpp convert.cpp descriptors.cpp device.cpp features.cpp
                    instance.cpp lowering.cpp memory.cpp null_driver.cpp pipelines.cpp queues.cpp raise.cpp
                    resources.cpp selection.cpp)
target_link_libraries(weft_vulkan PUBLIC weft_core Vulkan::Headers PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(weft_weft PUBLIC weft_vulkan)
