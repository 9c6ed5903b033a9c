#include "d3d12/vkd3d_hlsl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "d3d12/hlsl_text.hpp"

namespace weft::d3d12::vkd3d {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(' '), line.size()));
}

/// The compiler tries to unroll any loop without `[loop]` a thousand times, which takes seconds.
std::string with_loops_kept(std::string_view hlsl) {
  std::string result;
  for (const std::string_view line : lines_of(hlsl)) {
    const std::string_view code = unindented(line);
    if (code != "[loop]" && code != "[unroll]") {
      const bool loop = code.starts_with("for (") || code.starts_with("while (") || code == "do";
      result.append(loop ? "[loop]" : "").append(line).append("\n");
    }
  }
  return result;
}

/// `Load` and `Store` of up to four words.
std::string transfer_function(std::string_view method) {
  const int count = method.back() <= '4' ? method.back() - '0' : 1;
  const bool load = method.starts_with("Load");
  std::string body;
  for (int i = 0; i < count; ++i) {
    body += fmt::format(
        fmt::runtime(load ? "value[{0}] = WORDS[at / 4 + {0}]; " : "WORDS[at / 4 + {0}] = value[{0}]; "), i);
  }
  return load ? fmt::format("uint{0} FUNCTION(uint at) {{ uint{0} value; {1}return value; }}\n", count, body)
              : fmt::format("void FUNCTION(uint at, uint{} value) {{ {}}}\n", count, body);
}

std::string atomic_function(std::string_view method) {
  if (method == "InterlockedCompareExchange") {
    return "void FUNCTION(uint at, uint expected, uint value, out uint old) "
           "{ InterlockedCompareExchange(WORDS[at / 4], expected, value, old); }\n";
  }
  std::string code =
      fmt::format("void FUNCTION(uint at, uint value, out uint old) {{ {}(WORDS[at / 4], value, old); }}\n", method);
  if (method == "InterlockedMin" || method == "InterlockedMax") {
    // The words have no sign, so these are loops.
    code += fmt::format(R"(void FUNCTION(uint at, int value, out int old) {{
  uint expected, found = WORDS[at / 4];
  [loop] do {{
    expected = found;
    InterlockedCompareExchange(WORDS[at / 4], expected, asuint({}(asint(expected), value)), found);
  }} while (found != expected);
  old = asint(found);
}}
)",
                        method == "InterlockedMin" ? "min" : "max");
  }
  return code;
}

/// What a method of a byte address buffer does, as a function. An array's takes the index first.
std::string method_function(const Declaration& buffer, std::string_view method) {
  std::string code;
  if (method != "GetDimensions") {
    code = method.starts_with("Interlocked") ? atomic_function(method) : transfer_function(method);
  } else if (buffer.kind == 'u') {
    code = fmt::format("void FUNCTION(out uint bytes) {{ bytes = WORDS[{}] * 4; }}\n", size_address);
  } else {
    code = fmt::format("void FUNCTION(out uint bytes) {{ bytes = WORDS.Load({}); }}\n", size_address);
  }
  replace_all(code, "FUNCTION(", fmt::format("weft{}_{}({}", method, buffer.name, buffer.array ? "uint index, " : ""));
  replace_all(code, "WORDS", buffer.name + (buffer.array ? "[index]" : ""));
  return code;
}

/// A writable byte address buffer can only be stored to, and none can be measured. vkd3d makes the same descriptor for
/// a raw view as for a structured one of words.
void replace_byte_buffer(std::string& hlsl, const Declaration& buffer) {
  std::set<std::string> methods;
  replace_calls(hlsl, buffer, [&](std::string_view object, std::string_view method) {
    if (buffer.kind != 'u' && method != "GetDimensions") {
      return fmt::format("{}.{}(", object, method);
    }
    methods.emplace(method);
    const std::string_view subscript = object.substr(buffer.name.size());
    return fmt::format("weft{}_{}({}{}", method, buffer.name,
                       buffer.array ? subscript.substr(1, subscript.size() - 2) : "", buffer.array ? ", " : "");
  });
  std::string code = buffer.line + "\n";
  replace_all(code, "RWByteAddressBuffer ", "RWStructuredBuffer<uint> ");
  for (const std::string& method : methods) {
    code += method_function(buffer, method);
  }
  replace_all(hlsl, buffer.line, code);
}

/// Writable images cannot be measured. SPIRV-Cross does that only in its functions `spvImageSize`.
void replace_image_sizes(std::string& hlsl) {
  constexpr std::string_view head = " spvImageSize(";
  constexpr std::string_view call = "Tex.GetDimensions(";
  for (std::size_t at = hlsl.find(head); at != std::string::npos; at = hlsl.find(head, at + 1)) {
    if (hlsl.compare(at + head.size(), 9, "RWTexture") != 0) {
      continue;
    }
    const std::size_t begin = hlsl.find(call, at);
    const std::size_t length = hlsl.find('\n', begin) - begin;
    const std::uint32_t axes = has(std::string_view(hlsl).substr(begin, length), "ret.z") ? 3 : 2;
    std::string loads;
    for (std::uint32_t axis = 0; axis < axes; ++axis) {
      loads += fmt::format("ret[{}] = asuint(Tex[(uint{}){}].x); ", axis, axes, size_address + axis);
    }
    hlsl.replace(begin, length, loads);
  }
}

std::vector<Element> replace_arrays(std::string& hlsl) {
  constexpr std::string_view varies = "NonUniformResourceIndex";
  std::vector<Element> elements;
  for (const Declaration& array : declarations_in(hlsl)) {
    if (!array.array) {
      continue;
    }
    std::string declarations;
    replace_elements(hlsl, array, [&](std::string_view index) {
      const std::size_t n = elements.size();
      const bool non_uniform = index.starts_with(varies);
      elements.push_back(
          {array.space, array.number, array.count == 0 ? ~0U : array.number + array.count - 1, non_uniform});
      declarations += fmt::format("{} weftElement{} : register({}{}, space{}); ", array.type, n, array.kind,
                                  first_free_register, placeholder_space + 1 + n);
      return fmt::format("(weftPlaceholder[{0}] = ({1}), weftElement{0})", n,
                         index.substr(non_uniform ? varies.size() : 0));
    });
    replace_all(hlsl, array.line, declarations);
  }
  return elements;
}

/// A comparison gives as many numbers as its texture has channels, where it should give one.
void narrow_comparisons(std::string& hlsl) {
  constexpr std::string_view call = ".SampleCmp";
  for (std::size_t at = hlsl.find(call); at != std::string::npos; at = hlsl.find(call, at + 1)) {
    hlsl.insert(after_brackets(hlsl, hlsl.find('(', at)), ".x");
  }
}

void replace_coverage(std::string& hlsl) {
  replace_all(hlsl, "uint gl_SampleMaskIn : SV_Coverage;", "");
  replace_all(hlsl, "stage_input.gl_SampleMaskIn", "weftPlaceholder[0]");
}

/// The intrinsic functions that `hlsl` calls and the compiler lacks.
std::string missing_functions(std::string_view hlsl) {
  std::string code;
  for (const std::string_view width : {"", "2", "3", "4"}) {
    if (has(hlsl, "isnan(")) {
      code += fmt::format("bool{0} isnan(float{0} x) {{ return (asuint(x) & 0x7FFFFFFF) > 0x7F800000; }}\n", width);
    }
    if (has(hlsl, "isinf(")) {
      code += fmt::format("bool{0} isinf(float{0} x) {{ return (asuint(x) & 0x7FFFFFFF) == 0x7F800000; }}\n", width);
    }
    if (has(hlsl, "reversebits(")) {
      code += fmt::format(R"(uint{0} reversebits(uint{0} x) {{
  x = ((x >> 1) & 0x55555555) | ((x & 0x55555555) << 1);
  x = ((x >> 2) & 0x33333333) | ((x & 0x33333333) << 2);
  x = ((x >> 4) & 0x0F0F0F0F) | ((x & 0x0F0F0F0F) << 4);
  x = ((x >> 8) & 0x00FF00FF) | ((x & 0x00FF00FF) << 8);
  return (x >> 16) | (x << 16);
}}
)",
                          width);
    }
  }
  return code;
}

}  // namespace

Placeholders work_around(std::string& hlsl) {
  constexpr std::string_view coherent = "globallycoherent ";
  Placeholders placeholders{.coherent = has(hlsl, coherent)};
  hlsl = with_loops_kept(hlsl);
  replace_all(hlsl, coherent, "");
  for (const Declaration& buffer : declarations_in(hlsl)) {
    if (buffer.type.ends_with("ByteAddressBuffer")) {
      replace_byte_buffer(hlsl, buffer);
    }
  }
  replace_image_sizes(hlsl);
  placeholders.elements = replace_arrays(hlsl);
  narrow_comparisons(hlsl);
  replace_coverage(hlsl);
  hlsl = fmt::format("RWStructuredBuffer<uint> weftPlaceholder : register(u{}, space{});\n{}{}", first_free_register,
                     placeholder_space, missing_functions(hlsl), hlsl);
  return placeholders;
}

}  // namespace weft::d3d12::vkd3d
