target_sources(weft_core PRIVATE checks.cpp compiled.cpp library.cpp pipeline.cpp slot_table.cpp state.cpp workers.cpp)
