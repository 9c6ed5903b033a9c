target_sources(weft_plan PRIVATE clocks.cpp contents.cpp memory.cpp model.cpp replay.cpp rules.cpp scopes.cpp shape.cpp
                                 tenancy.cpp verify.cpp)
