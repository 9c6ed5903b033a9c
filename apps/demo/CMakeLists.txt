find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(glfw3 3.3 REQUIRED)

weft_program(weft-demo demo.cpp headless.cpp main.cpp observers.cpp options.cpp panel.cpp stats.cpp window.cpp)
target_link_libraries(weft-demo PRIVATE weft_renderer weft::imgui CLI11::CLI11 fmt::fmt glfw PkgConfig::stb)
target_link_libraries(weft-demo PRIVATE weft::inspector weft::report weft::server)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_DEMO_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
  # Optimising the parser takes longer than it saves.
  set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
