# One component, found by itself. All of its library is linked, so that a dependency that it fails to bring shows.
find_package(weft 0.1 REQUIRED COMPONENTS ${component})

if(component MATCHES "^(vulkan|webgpu|d3d12)$")
  add_executable(only-${component} ../draw.cpp)
  target_compile_definitions(only-${component} PRIVATE EXECUTOR=${component} EXECUTOR_HEADER=<weft/${component}.hpp>)
elseif(component STREQUAL weft)
  add_executable(only-${component} ../draw.cpp)
else()
  add_executable(only-${component} ../plan.cpp)
endif()
target_link_libraries(only-${component} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,weft::${component}>)
