#pragma once

#include <array>
#include <cstddef>

#include "rhi/command_list.hpp"

namespace weft::rhi {

/// One texel of a colour format that is not compressed, followed by zeros. It lets an executor clear by copying.
std::array<std::byte, 16> pack_texel(Format format, const ClearValue& value);

/// A region's size for an API that counts whole blocks, also where they reach beyond a mip's edge.
Extent in_whole_blocks(const ImageRegion& texels);

}  // namespace weft::rhi
