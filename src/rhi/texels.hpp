#pragma once

#include <array>
#include <cstddef>

#include "rhi/command_list.hpp"

namespace weft::rhi {

/// One texel of a colour format that is not compressed, followed by zeros. It lets an executor clear by copying.
std::array<std::byte, 16> pack_texel(Format format, const ClearValue& value);

}  // namespace weft::rhi
