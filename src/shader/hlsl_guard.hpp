#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::shader {

/// The "file:line" at which preprocessed HLSL first samples a texture that a call returns, or that `?:` or a comma
/// chooses. glslang's parser follows a null pointer there, which ends the process. `file` is the text's own name.
std::optional<std::string> find_nameless_sampling(std::string_view preprocessed, std::string_view file);

}  // namespace weft::shader
