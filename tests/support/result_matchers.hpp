#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "weft/error.hpp"

namespace weft::test {

template <class T>
testing::AssertionResult is_ok(const Result<T>& result) {
  return result ? testing::AssertionSuccess() : testing::AssertionFailure() << result.error().text();
}

/// Whether `result` failed with `code`, and its text holds each of `words`.
template <class T>
testing::AssertionResult fails_with(const Result<T>& result, ErrorCode code,
                                    std::initializer_list<std::string_view> words = {}) {
  if (result) {
    return testing::AssertionFailure() << "it succeeded, but should give " << to_string(code);
  }
  const std::string text = result.error().text();
  if (result.error().code != code) {
    return testing::AssertionFailure() << "it should give " << to_string(code) << ", not: " << text;
  }
  for (const std::string_view word : words) {
    if (text.find(word) == std::string::npos) {
      return testing::AssertionFailure() << "'" << word << "' is missing from: " << text;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace weft::test

#define ASSERT_OK(result) ASSERT_TRUE(::weft::test::is_ok(result))
#define EXPECT_OK(result) EXPECT_TRUE(::weft::test::is_ok(result))
