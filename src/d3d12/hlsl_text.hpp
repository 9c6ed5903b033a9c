#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Reading and editing the HLSL that SPIRV-Cross writes. It has one declaration or statement on a line, and no other
// name is the same as a resource's.

namespace weft::d3d12 {

/// The lines, without their ends.
std::vector<std::string_view> lines_of(std::string_view text);

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// The place after the square or round bracket that closes the one at `at`.
std::size_t after_brackets(std::string_view text, std::size_t at);

/// A line such as "Texture2D<float4> maps[3] : register(t2, space0);".
struct Declaration {
  std::string line;
  std::string type;
  std::string name;
  bool array = false;
  std::uint32_t count = 1;  ///< 0 if it has no bound.
  char kind = 't';
  std::uint32_t number = 0;
  std::uint32_t space = 0;
};

/// Those of all resources but `cbuffer` blocks.
std::vector<Declaration> declarations_in(std::string_view hlsl);

/// Replaces each "name[INDEX]" of an array with what `element` makes of INDEX.
void replace_elements(std::string& hlsl, const Declaration& array,
                      const std::function<std::string(std::string_view index)>& element);

/// Replaces each "name.Method(" of a resource, or of its elements, with what `call` makes of the two parts.
void replace_calls(std::string& hlsl, const Declaration& resource,
                   const std::function<std::string(std::string_view object, std::string_view method)>& call);

/// A pixel shader's targets take the writable registers before this one, in every space.
inline constexpr std::uint32_t first_free_register = 8;

/// What a compiler is told that its input is called.
inline constexpr const char* source_name = "hlsl";

/// A compiler's first error, and the line of `hlsl` that it names, if there is one.
std::string first_error(std::string_view messages, std::string_view hlsl);

}  // namespace weft::d3d12
