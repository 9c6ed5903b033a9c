target_sources(weft_plan PRIVATE cell.cpp clocks.cpp contents.cpp memory.cpp model.cpp replay.cpp rules.cpp scopes.cpp
                                 shape.cpp tenancy.cpp verify.cpp)
