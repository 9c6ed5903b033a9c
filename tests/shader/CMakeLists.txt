find_package(SPIRV-Tools-opt REQUIRED)

weft_test(shader SOURCES source_test.cpp link_test.cpp LIBRARIES weft_core SPIRV-Tools-opt)
