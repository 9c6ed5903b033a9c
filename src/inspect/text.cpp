#include "inspect/text.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "base/failure.hpp"

namespace weft::inspect {
namespace {

template <class E, std::size_t N, class F>
std::array<std::string_view, N> names_of(F name) {
  std::array<std::string_view, N> names;
  for (std::size_t i = 0; i < N; ++i) {
    names[i] = name(static_cast<E>(i));
  }
  return names;
}

/// How many letters must be added, dropped or changed to turn one word into the other, whatever their case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t changed = diagonal + (lower(letter) == lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, changed}));
    }
  }
  return row.back();
}

}  // namespace

std::span<const std::string_view> access_names() {
  static const auto names = names_of<Access, access_count>([](Access access) { return to_string(access); });
  return names;
}

std::span<const std::string_view> pass_kind_names() {
  static const auto names = names_of<PassKind, 3>([](PassKind kind) { return to_string(kind); });
  return names;
}

std::span<const std::string_view> format_names() {
  static const auto names = names_of<Format, format_count>([](Format format) { return info(format).name; });
  return names;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_list(std::span<const std::string> texts) {
  std::string list = "[";
  for (const std::string& text : texts) {
    list.append(list.size() > 1 ? ", " : "").append(json_string(text));
  }
  return list + ']';
}

std::string valid_utf8(std::string_view text) { return nlohmann::json::parse(json_string(text)).get<std::string>(); }

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are controls too.
    if (byte == 0xC2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++i]));
    } else if ((byte < ' ' && (byte != '\n' || !keep_lines)) || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 100;
  return text.size() <= longest ? json_string(text) : json_string(text.substr(0, longest)) + "...";
}

std::string json_set(std::uint32_t bits, std::span<const std::string_view> names) {
  std::string text = "[";
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (((bits >> i) & 1U) != 0) {
      text.append(text.size() > 1 ? ", \"" : "\"").append(names[i]) += '"';
    }
  }
  return text + ']';
}

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  constexpr std::size_t near = 2;
  word = word.substr(0, 64);
  const auto best = std::ranges::min_element(choices, {}, [&](auto choice) { return edit_distance(word, choice); });
  if (edit_distance(word, *best) <= near) {
    return fmt::format("did you mean \"{}\"?", *best);
  }
  std::string text = "the choices are ";
  for (const std::string_view& choice : choices) {
    text.append(&choice == choices.data() ? "" : ", ").append(choice);
  }
  return text;
}

Status write_file(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  // A link stays, and what it leads to is replaced. A pipe or a device can only be written to.
  const fs::path target = fs::is_regular_file(old) ? fs::canonical(path, error) : fs::path(path);
  const bool in_place = !fs::is_regular_file(old) && fs::exists(fs::symlink_status(path, error));
  const fs::path written =
      in_place ? target : fs::path(target).replace_filename(fmt::format(".weft-{:08x}", std::random_device()()));
  std::ofstream file(written, std::ios::binary);
  if (fs::is_regular_file(old)) {
    fs::permissions(written, old.permissions(), error);
  }
  file.write(text.data(), static_cast<std::streamsize>(text.size()));
  file.close();
  error = file ? std::error_code() : std::error_code(errno, std::generic_category());
  if (!in_place && !error) {
    fs::rename(written, target, error);
  }
  if (!error) {
    return {};
  }
  if (std::error_code ignored; !in_place) {
    fs::remove(written, ignored);
  }
  return fail(ErrorCode::file_error, "cannot write {}: {}", path, error.message());
}

}  // namespace weft::inspect
