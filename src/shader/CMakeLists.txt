find_package(SPIRV-Tools-opt REQUIRED)
find_package(glslang REQUIRED)
find_package(spirv_cross_core REQUIRED)
find_path(WEFT_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

target_sources(weft_core PRIVATE binary.cpp capabilities.cpp compiler.cpp control_flow.cpp files.cpp hlsl_guard.cpp
                                 hlsl_repairs.cpp link.cpp names.cpp pieces.cpp reflect.cpp specialise.cpp translate.cpp
                                 usage.cpp varyings.cpp)
# glslang's header hides its options for HLSL without this.
set_property(SOURCE translate.cpp TARGET_DIRECTORY weft_core APPEND PROPERTY COMPILE_DEFINITIONS ENABLE_HLSL)
target_include_directories(weft_core SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE_DIR})
target_link_libraries(weft_core PRIVATE glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits
                                        SPIRV-Tools-opt spirv-cross-core)
