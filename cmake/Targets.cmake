# How every target of the project is set up. Nothing here reaches a parent project's targets.

function(weft_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                                             -Wno-missing-field-initializers)
  endif()
  # Clang finds a deprecated call inside the stable sorts of GCC 12's standard library.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-error=deprecated-declarations>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${WEFT_WERROR})
endfunction()

# weft_library(NAME SOURCE...) makes weft_NAME, which users link as weft::NAME and find as the component NAME.
function(weft_library name)
  add_library(weft_${name} ${ARGN})
  add_library(weft::${name} ALIAS weft_${name})
  weft_defaults(weft_${name})
  target_include_directories(weft_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(weft_${name} PRIVATE fmt::fmt)
  set_target_properties(weft_${name} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} WINDOWS_EXPORT_ALL_SYMBOLS ON)
  # Many engines are shared libraries themselves.
  if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
    set_target_properties(weft_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Calls within a library stay direct, as they are in a program.
    target_compile_options(weft_${name} PRIVATE -fno-semantic-interposition)
    target_link_options(weft_${name} PRIVATE LINKER:-Bsymbolic-functions)
  endif()
  set_property(GLOBAL APPEND PROPERTY WEFT_COMPONENTS ${name})
endfunction()

# weft_program(NAME SOURCE...) makes bin/NAME.
function(weft_program name)
  add_executable(${name} ${ARGN})
  weft_defaults(${name})
endfunction()
