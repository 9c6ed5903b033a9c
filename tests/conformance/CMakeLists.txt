# One suite for every executor: WEFT_BACKEND chooses which.
weft_test_library(test_conformance conformance.cpp)
target_link_libraries(test_conformance PUBLIC weft::weft PRIVATE GTest::gmock)

weft_test(conformance LIBRARIES test_conformance LABELS gpu
          SOURCES bindings_test.cpp caches_test.cpp device_test.cpp draws_test.cpp edges_test.cpp frames_test.cpp images_test.cpp
                  lasting_test.cpp layouts_test.cpp misuse_commands_test.cpp misuse_structure_test.cpp shortcuts_test.cpp
                  targets_test.cpp transfers_test.cpp)
weft_test_on_other_drivers(conformance)
# Debug names select another recording loop.
weft_test_variant(conformance names WEFT_TEST_NAMES=1)

weft_test(conformance-threads SOURCES threads_test.cpp LIBRARIES test_conformance LABELS gpu threads)
weft_test_on_other_drivers(conformance-threads)

weft_test(allocations SOURCES allocations_test.cpp ${PROJECT_SOURCE_DIR}/apps/weft/allocations.cpp
          LIBRARIES test_conformance)
