// Images that shaders only store to and sample, whose layout the runtime leaves alone. Validation checks the layouts.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

/// Without debug names, equal transients in one place are one object, and may never change their layout.
class StorageOnlyImages : public Conformance {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.debug_names = false}; }

  /// Adds 1 in each of `length` passes, through images whose widths come from `width`.
  template <class Width>
  void declare_chain(Frame& frame, Image& end, std::uint32_t length, Width width) {
    if (!step_) {
      step_ = kernel(R"(uniform utexture2D source; layout(r32ui) uniform writeonly uimage2D result;
        void main() { imageStore(result, ivec2(id.xy), texelFetch(source, ivec2(0), 0) + 1u); })");
    }
    for (std::uint32_t i = 0; i < length; ++i) {
      Image next = frame.image("link", {Format::r32_uint, {width(i), 1}});
      frame.dispatch("step", step_, {{"source", end}, {"result", overwrite(next)}});
      end = next;
    }
  }

  void TearDown() override {
    step_ = {};
    Conformance::TearDown();
  }

 private:
  Kernel step_;
};

TEST_F(StorageOnlyImages, KeepTheirValuesWhileOtherPlansTakeTurnsInTheirMemory) {
  for (std::uint32_t number = 0; number < 12; ++number) {
    // Each of two plans runs three frames in a row: one whose images share bytes only with their equals, one where not.
    const bool mixed = number / 3 % 2 == 1;
    Frame frame = gpu().frame();
    Image end = filled(frame, "start", {Format::r32_uint}, Words{100 * number});
    declare_chain(frame, end, 8, [mixed](std::uint32_t i) { return mixed && i < 7 ? 2 + i : 2; });
    EXPECT_EQ(run(frame, end), Words(2, 100 * number + 8)) << number;
  }
  EXPECT_EQ(gpu().graph().stats().plans_built, 2);
}

TEST_F(StorageOnlyImages, ThatAreAloneInTheirMemoryArePreparedBeforeTheirFirstFrame) {
  configure([](GraphOptions& options) { options.plan.alias = false; });
  for (std::uint32_t number = 0; number < 6; ++number) {
    const std::uint32_t length = number == 3 ? 3 : 5;
    Frame frame = gpu().frame();
    Image end = filled(frame, "start", {Format::r32_uint}, Words{number});
    declare_chain(frame, end, length, [length](std::uint32_t) { return length; });
    EXPECT_EQ(run(frame, end), Words(length, number + length)) << number;
  }
}

}  // namespace
}  // namespace weft::test
