target_sources(weft_core PRIVATE binder.cpp declaration.cpp passes.cpp raster_passes.cpp regions.cpp resources.cpp storage.cpp targets.cpp transfers.cpp)

# GCC would pack pairs of words into vectors, which takes more instructions than storing them.
set_source_files_properties(passes.cpp targets.cpp TARGET_DIRECTORY weft_core
                            PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
