# One suite for every executor: WEFT_BACKEND chooses which.
add_library(weft_conformance STATIC conformance.cpp)
weft_defaults(weft_conformance)
target_include_directories(weft_conformance PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weft_conformance PUBLIC weft::weft PRIVATE fmt::fmt GTest::gmock_main)
target_compile_options(weft_conformance PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)

weft_test(conformance LIBRARIES weft_conformance LABELS gpu
          SOURCES bindings_test.cpp caches_test.cpp device_test.cpp draws_test.cpp frames_test.cpp images_test.cpp
                  lasting_test.cpp misuse_commands_test.cpp misuse_structure_test.cpp targets_test.cpp
                  transfers_test.cpp)
weft_test_on_other_drivers(conformance)

weft_test(conformance-threads SOURCES threads_test.cpp LIBRARIES weft_conformance LABELS gpu threads)
weft_test_on_other_drivers(conformance-threads)

weft_test(allocations SOURCES allocations_test.cpp LIBRARIES weft_conformance)
