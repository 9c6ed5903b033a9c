#include <gtest/gtest.h>

#include <cctype>

#include "inspect/frame_paths.hpp"
#include "random/sketch.hpp"
#include "weft/frame_file.hpp"

// A short, seeded run of the fuzzer's checks, which end the program if one fails.

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace weft::test {
namespace {

/// Words and numbers, and each other byte on its own.
std::vector<std::string> tokens_of(std::string_view text) {
  const auto in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::vector<std::string> tokens;
  for (const char c : text) {
    if (tokens.empty() || !in_word(c) || !in_word(tokens.back().back())) {
      tokens.emplace_back();
    }
    tokens.back() += c;
  }
  return tokens;
}

/// Most changes keep the JSON whole, so that they reach the planner.
void mutate(std::vector<std::string>& tokens, Dice& dice) {
  const std::size_t at = dice.below(tokens.size());
  const std::uint32_t kind = dice.below(20);
  if (kind == 0) {
    tokens[at] = std::string(1, static_cast<char>(dice.next()));
  } else if (kind == 1) {
    tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(at));
  } else if (std::isdigit(static_cast<unsigned char>(tokens[at][0])) != 0) {
    tokens[at] = dice.pick({"0", "1", "2", "3", "6", "16", "255", "2048", "32768", "4294967297", "1e99", "-1", "[]"});
  } else if (at >= 6 && tokens[at].size() > 1) {
    // Another value of the same key: `"key": "value"` has the key five tokens before it.
    for (int attempt = 0; attempt < 500; ++attempt) {
      if (const std::size_t other = 6 + dice.below(tokens.size() - 6);
          tokens[other - 5] == tokens[at - 5] && tokens[other].size() > 1) {
        tokens[at] = tokens[other];
        break;
      }
    }
  }
}

TEST(MutatedFiles, AreRefusedOrGetASafePlan) {
  Dice dice(1);
  int accepted = 0;
  int refused = 0;
  for (const std::string& path : {bench_frame("forward"), source_path("tests/inspect/every_key.json")}) {
    const std::vector<std::string> original = tokens_of(contents_of(path));
    ASSERT_FALSE(original.empty());
    for (int round = 0; round < 1500; ++round) {
      std::vector<std::string> tokens = original;
      for (std::uint32_t changes = 1 + dice.below(12); changes > 0; --changes) {
        mutate(tokens, dice);
      }
      std::string text;
      for (const std::string& token : tokens) {
        text += token;
      }
      LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
      ++(FrameFile::parse(text) ? accepted : refused);
    }
  }
  EXPECT_GT(accepted, 300);
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace weft::test
