target_sources(weft_d3d12 PRIVATE checker.cpp execution.cpp plan.cpp raise.cpp rules.cpp)
