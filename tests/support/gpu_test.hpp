#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/result_matchers.hpp"
#include "support/validating.hpp"
#include "weft/weft.hpp"

namespace weft::test {

/// A test on the executor that WEFT_BACKEND names, with every plan verified. It fails on any validation message.
/// Passes are recorded as in a shipping program, without debug names, unless WEFT_TEST_NAMES is set.
class GpuTest : public testing::Test {
 protected:
  /// Override it to change the options.
  [[nodiscard]] virtual GpuOptions options() const { return {}; }

  void SetUp() override {
    GpuOptions chosen = options();
    chosen.validate = chosen.backend != "null" && validating();
    chosen.debug_names = chosen.debug_names.value_or(std::getenv("WEFT_TEST_NAMES") != nullptr);
    chosen.graph.verify = true;
    chosen.log = [log = log_](Severity severity, std::string_view text) {
      const std::lock_guard lock(log->mutex);
      if (severity != Severity::info) {
        log->messages.emplace_back(text);
      }
    };
    Result<Gpu> created = Gpu::create(chosen);
    ASSERT_OK(created);
    gpu_.emplace(std::move(*created));
  }

  void TearDown() override {
    // Closing the device first lets validation report what leaked.
    gpu_.reset();
    EXPECT_THAT(take_messages(), testing::IsEmpty());
  }

  Gpu& gpu() { return *gpu_; }

  /// The warnings and errors logged since the last call.
  std::vector<std::string> take_messages() {
    const std::lock_guard lock(log_->mutex);
    return std::exchange(log_->messages, {});
  }

 private:
  struct Log {
    std::mutex mutex;
    std::vector<std::string> messages;
  };
  std::shared_ptr<Log> log_ = std::make_shared<Log>();
  std::optional<Gpu> gpu_;
};

/// A ticket's bytes as values; none, and a failure of the test, if it failed.
template <class T>
std::vector<T> values(const Readback& ticket) {
  const auto bytes = ticket.wait();
  EXPECT_OK(bytes);
  std::vector<T> result(bytes ? bytes->size() / sizeof(T) : 0);
  if (!result.empty()) {
    std::memcpy(result.data(), bytes->data(), result.size() * sizeof(T));
  }
  return result;
}

}  // namespace weft::test
