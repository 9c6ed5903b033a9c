// A driver that can be loaded only so many times.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Whether an empty library with the name of NVIDIA's driver outlasts the handle that stands for the loader's.
bool outlasts_its_handle(bool with_a_gpu) {
  void* driver = dlopen(WEFT_EMPTY_DRIVER, RTLD_LAZY);
  EXPECT_NE(driver, nullptr);
  EXPECT_TRUE(!with_a_gpu || Gpu::create({.backend = "null"}));
  dlclose(driver);
  return dlopen(WEFT_EMPTY_DRIVER, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

TEST(Unloading, NvidiasDriverStaysOnceAGpuHasHadIt) {
  EXPECT_FALSE(outlasts_its_handle(false));
  EXPECT_TRUE(outlasts_its_handle(true));
}

}  // namespace
}  // namespace weft::test
