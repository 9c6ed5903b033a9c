#pragma once

#include <map>

#include "shader/binary.hpp"
#include "weft/format.hpp"

namespace weft::shader {

inline constexpr std::array interpolations{spv::DecorationFlat, spv::DecorationNoPerspective, spv::DecorationCentroid,
                                           spv::DecorationSample};

/// The vertex inputs that are fetched as one word, by location. Each is `bgra8_unorm` or `rgb10a2_unorm`.
using PackedInputs = std::map<std::uint32_t, Format>;

/// Whether it is an input or an output that is not built in.
bool is_located(const Binary& binary, const Instruction& variable);

/// Makes such a variable a private one, which the entry point fills from one scalar or vector for each location as it
/// begins, or copies to them as it returns. With `widens`, each of an output's pieces has four components.
void split_varying(Binary& binary, Instruction& variable, bool widens = false, const PackedInputs& packed = {});

}  // namespace weft::shader
