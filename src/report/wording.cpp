#include "report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::report {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// Where character number `index` begins.
std::size_t offset_of(std::string_view text, std::size_t index) {
  return std::ranges::find_if(text, [&](char byte) { return starts_character(byte) && index-- == 0; }) - text.begin();
}

std::string span_text(std::string_view noun, std::uint32_t first, std::uint32_t count) {
  return count == 1 ? fmt::format("{} {}", noun, first) : fmt::format("{}s {} to {}", noun, first, first + count - 1);
}

}  // namespace

Line& Line::operator+=(const Line& more) {
  for (const Piece& piece : more.pieces) {
    if (pieces.empty() || pieces.back().subject.kind != Subject::Kind::none) {
      pieces.emplace_back();
    }
    pieces.back().words += piece.words;
    pieces.back().subject = piece.subject;
  }
  return *this;
}

Line say(std::string_view pattern, std::initializer_list<Line> parts) {
  Line line;
  for (const Line& part : parts) {
    const std::size_t gap = pattern.find("{}");
    line += pattern.substr(0, gap);
    line += part;
    pattern.remove_prefix(gap + 2);
  }
  return line += pattern;
}

Line listed(std::span<const Line> items, std::size_t most) {
  const std::size_t named = items.size() <= most ? items.size() : most - 1;
  Line line;
  for (std::size_t i = 0; i < named; ++i) {
    line += i == 0 ? "" : i + 1 == items.size() ? " and " : ", ";
    line += items[i];
  }
  return named == items.size() ? line : say("{} and {} more", {line, items.size() - named});
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string bytes_text(std::uint64_t bytes) {
  if (bytes < 1024) {
    return fmt::format("{} B", bytes);
  }
  const bool large = bytes >= 1U << 20U;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (large ? 0x1p20 : 0x1p10), large ? "MiB" : "KiB");
}

std::string micros_text(double micros) {
  return micros < 1000 ? fmt::format("{:.1f} µs", micros) : fmt::format("{:.2f} ms", micros / 1000);
}

std::string percent_text(double part, double whole) {
  return fmt::format("{:.0f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string set_text(std::uint32_t bits, std::span<const std::string_view> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (((bits >> i) & 1U) != 0) {
      text.append(text.empty() ? "" : " + ").append(names[i]);
    }
  }
  return text.empty() ? "none" : text;
}

std::string range_text(Range range, const ImageShape& shape) {
  const std::string mips = range.mip_count < shape.mips ? span_text("mip", range.first_mip, range.mip_count) : "";
  const std::string layers =
      range.layer_count < shape.layers ? span_text("layer", range.first_layer, range.layer_count) : "";
  if (mips.empty() && layers.empty()) {
    return {};
  }
  return fmt::format(" ({}{}{})", mips, mips.empty() || layers.empty() ? "" : ", ", layers);
}

std::string shape_text(const ResourceDecl& resource) {
  if (resource.kind == ResourceKind::buffer) {
    return bytes_text(resource.bytes);
  }
  const ImageShape& shape = resource.shape;
  std::string text = fmt::format("{}×{}{} {}{}", shape.size.width, shape.size.height,
                                 shape.kind == ImageKind::volume ? fmt::format("×{}", shape.size.depth) : "",
                                 info(shape.format).name, shape.kind == ImageKind::cube ? " cube" : "");
  for (const auto& [count, noun] : {std::pair<std::uint32_t, const char*>{shape.mips, "mips"},
                                    {shape.layers, "layers"},
                                    {shape.samples, "samples"}}) {
    text += count > 1 ? fmt::format(", {} {}", count, noun) : "";
  }
  return text;
}

std::size_t characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string shortened(std::string_view name, std::size_t most) {
  const std::size_t count = characters(name);
  if (count <= most) {
    return std::string(name);
  }
  // The end of a path says more than its beginning.
  const std::size_t head = most / 3;
  return fmt::format("{}…{}", name.substr(0, offset_of(name, head)),
                     name.substr(offset_of(name, count - (most - head - 1))));
}

}  // namespace weft::report
