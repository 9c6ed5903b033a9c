target_sources(weft_core PRIVATE builtins.cpp commands.cpp device_state.cpp encoder.cpp encoder_bindings.cpp
  encoder_copies.cpp encoder_draws.cpp environment.cpp footprints.cpp gpu.cpp graph.cpp graph_plans.cpp graph_submit.cpp graph_verify.cpp
  graveyard.cpp group_cache.cpp instance.cpp lasting.cpp layouts.cpp plan_cache.cpp poison.cpp profiler.cpp readback.cpp ring.cpp
  script.cpp texture_table.cpp transient_pool.cpp uploader.cpp window.cpp)

# GCC would load a draw's numbers as one vector, which has to wait for the caller's separate stores of them.
set_source_files_properties(encoder_draws.cpp TARGET_DIRECTORY weft_core
                            PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
