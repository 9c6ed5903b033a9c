#pragma once

#include "d3d12/hlsl.hpp"

// Users' own DXBC and DXIL.

namespace weft::d3d12 {

/// Whether some stage that uses `slot` has bytecode of its own.
bool is_in_own_bytecode(const shader::Program& program, const shader::Slot& slot);

/// Checks what the runtime would refuse without a reason, or run wrongly: that the stages' own bytecode is whole and of
/// the right stage, and that the program gives each the resources and inputs that it takes.
Status check_own_bytecode(const shader::Program& program, const Bytecode& bytecode);

}  // namespace weft::d3d12
