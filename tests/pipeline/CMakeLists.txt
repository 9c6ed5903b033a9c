weft_test(pipeline SOURCES state_test.cpp shaders_test.cpp LIBRARIES weft_weft LABELS gpu)
weft_test_on_other_drivers(pipeline)

weft_test(pipeline-builds SOURCES builds_test.cpp LIBRARIES weft_weft LABELS gpu threads)
