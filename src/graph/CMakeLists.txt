target_sources(weft_core PRIVATE binder.cpp declaration.cpp passes.cpp regions.cpp resources.cpp storage.cpp targets.cpp transfers.cpp)
