weft_test(hazards SOURCES plans_test.cpp LIBRARIES test_frames LABELS planner)

weft_test(hazards-device SOURCES device_test.cpp switches_test.cpp LIBRARIES weft::weft LABELS gpu)
weft_test_on_other_drivers(hazards-device)

weft_test(threads SOURCES threads_test.cpp LIBRARIES weft::weft LABELS threads gpu)

include(CheckSymbolExists)
check_symbol_exists(mallinfo2 malloc.h WEFT_HAS_MALLINFO2)
if(WEFT_HAS_MALLINFO2)
  weft_test(endurance SOURCES endurance_test.cpp LIBRARIES weft::weft LABELS gpu)
else()
  weft_skipped_test(endurance "the C library cannot say how much it has allocated")
endif()
