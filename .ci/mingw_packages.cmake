# Answers find_package for mingw.cmake.

# The rest of /usr/include would hide MinGW's C library.
set(headers ${CMAKE_FIND_ROOT_PATH}/include)
file(MAKE_DIRECTORY ${headers})
foreach(name boost fmt glslang nlohmann spirv-tools spirv_cross tl vk_video vulkan xxhash.h)
  file(CREATE_LINK /usr/include/${name} ${headers}/${name} SYMBOLIC)
endforeach()

foreach(target fmt::fmt tl::expected nlohmann_json::nlohmann_json Vulkan::Headers glslang::SPIRV glslang::glslang
               glslang::glslang-default-resource-limits SPIRV-Tools-opt spirv-cross-core spirv-cross-glsl
               spirv-cross-hlsl)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${headers})
endforeach()

macro(provide_headers method package)
  if(NOT "${package}" MATCHES "^(Threads|PkgConfig)$")
    set(${package}_FOUND TRUE)
  endif()
endmacro()
cmake_language(SET_DEPENDENCY_PROVIDER provide_headers SUPPORTED_METHODS FIND_PACKAGE)
