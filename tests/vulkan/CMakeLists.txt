weft_test(vulkan-mock SOURCES faults_test.cpp gpu_model.cpp limits_test.cpp lowering_test.cpp mock_driver.cpp
                              mock_test.cpp modest_devices_test.cpp names_test.cpp
          LIBRARIES weft::weft)
set_tests_properties(vulkan-mock PROPERTIES ENVIRONMENT WEFT_DEVICE=)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # In a folder that nothing searches, so that it hides no real driver.
  file(CONFIGURE OUTPUT empty_driver.cpp CONTENT "int weft_empty_driver = 0;\n")
  add_library(weft_empty_driver MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty_driver.cpp)
  target_link_options(weft_empty_driver PRIVATE LINKER:-soname,libGLX_nvidia.so.0)
  set_target_properties(weft_empty_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
  target_sources(test-vulkan-mock PRIVATE unloading_test.cpp)
  target_link_libraries(test-vulkan-mock PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(unloading_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              WEFT_EMPTY_DRIVER="$<TARGET_FILE:weft_empty_driver>")
  add_dependencies(test-vulkan-mock weft_empty_driver)
endif()

find_package(Vulkan REQUIRED)
add_library(weft_queues_layer MODULE queues_layer.cpp)
weft_defaults(weft_queues_layer)
target_link_libraries(weft_queues_layer PRIVATE Vulkan::Headers)
set(layers ${PROJECT_BINARY_DIR}/layers)
set_target_properties(weft_queues_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${layers}>)
file(GENERATE OUTPUT ${layers}/queues.json INPUT queues_layer.json.in)

# Lets a test find the layer.
function(weft_find_queues_layer test)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT_MODIFICATION VK_ADD_LAYER_PATH=path_list_append:${layers})
endfunction()

set(sources adoption_test.cpp)
if(WEFT_VMA_INCLUDE_DIR)
  list(APPEND sources vma_test.cpp)
  include_directories(SYSTEM ${WEFT_VMA_INCLUDE_DIR})
else()
  weft_skipped_test(vulkan-vma "VMA is not installed")
endif()
weft_test(vulkan SOURCES ${sources} LIBRARIES weft::weft LABELS gpu)
add_dependencies(test-vulkan weft_queues_layer)
weft_test_on_other_drivers(vulkan)
foreach(test vulkan vulkan@system-lavapipe vulkan@swiftshader)
  weft_find_queues_layer(${test})
endforeach()

# Other suites again, with their async passes on queues of their own. The first layer is nearest to the program.
set(three_queues VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation:VK_LAYER_WEFT_queues WEFT_DEBUG=force-async)
set(suites conformance conformance-threads random-replays)
if(TARGET test-live)
  list(APPEND suites live)
endif()
foreach(suite ${suites})
  add_dependencies(test-${suite} weft_queues_layer)
  weft_test_variant(${suite} three-queues ${three_queues})
  weft_find_queues_layer(${suite}@three-queues)
endforeach()

if(TARGET weft)
  add_test(NAME replay@three-queues
           COMMAND ${CMAKE_COMMAND} -DWEFT=$<TARGET_FILE:weft> -DFRAME=${PROJECT_SOURCE_DIR}/bench/frames/deferred.json
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/replay_on_queues.cmake)
  set_tests_properties(replay@three-queues PROPERTIES LABELS gpu ENVIRONMENT "${three_queues}"
                       ENVIRONMENT_MODIFICATION XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/tests/cache/three-queues)
  weft_find_queues_layer(replay@three-queues)
endif()

find_package(glfw3 3.3 QUIET)
find_package(X11 QUIET)
if(TARGET glfw AND X11_FOUND)
  weft_test(vulkan-window SOURCES window_test.cpp LIBRARIES weft::weft glfw X11::X11 LABELS gpu window)
else()
  weft_skipped_test(vulkan-window "GLFW or Xlib is not installed")
endif()
