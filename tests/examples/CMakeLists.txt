if(NOT TARGET example-triangle)
  weft_skipped_test(examples "WEFT_PROGRAMS is off")
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

weft_test(examples SOURCES examples_test.cpp LIBRARIES PkgConfig::stb LABELS gpu window)
get_directory_property(examples DIRECTORY ${PROJECT_SOURCE_DIR}/examples BUILDSYSTEM_TARGETS)
add_dependencies(test-examples ${examples})

# SwiftShader has no Xlib surfaces.
weft_test_on_other_drivers(examples GTEST_FILTER=*Headless*)

add_test(NAME triangle-is-short COMMAND sh -c "test $(grep -c '[^[:space:]]' triangle.cpp) -le 35"
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples)
