#pragma once

#include <gmock/gmock.h>

#include "support/result_matchers.hpp"
#include "vulkan/mock_driver.hpp"

namespace weft::test {

/// A test on the mock driver, which must end with no rule broken and no object alive.
class Mock : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(driver.gpu.violations, testing::IsEmpty());
    EXPECT_THAT(driver.gpu.alive(), testing::IsEmpty());
  }

  Gpu open(const GpuOptions& options = {}) {
    return vulkan::create(options, {.loader = MockDriver::loader, .allocator = vulkan::plain_allocator}).value();
  }

  MockDriver driver;
};

}  // namespace weft::test
