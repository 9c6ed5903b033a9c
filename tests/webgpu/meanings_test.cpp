// What wgpu's reader of SPIR-V would misread. These run on Vulkan too, which shows that the expected values are right.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

class Meanings : public Conformance {
 protected:
  /// What `body` returns for each `u` below `count`.
  std::vector<int> results(const std::string& body, std::uint32_t count) {
    return evaluate(
        kernel("buffer Out { int at[]; }; int f(uint u) {" + body + "} void main() { at[id.x] = f(id.x); }"), count);
  }

  /// The same for a body that is HLSL too. That is optimised, so its values come through phis instead of variables.
  std::vector<int> in_both(const std::string& body, std::uint32_t count) {
    const std::string hlsl =
        "RWStructuredBuffer<int> Out; int f(uint u) {" + body +
        "} [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { Out[id.x] = f(id.x); }";
    std::vector<int> plain = results(body, count);
    EXPECT_EQ(evaluate(gpu().kernel(Shader::hlsl(hlsl)), count), plain);
    return plain;
  }

 private:
  std::vector<int> evaluate(const Kernel& code, std::uint32_t count) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", std::uint64_t{4} * count);
    frame.dispatch("evaluate", code, {{"Out", overwrite(result)}}, groups(count));
    return run<int>(frame, result);
  }
};

TEST_F(Meanings, ACaseRunsOnIntoTheNext) {
  EXPECT_THAT(in_both(R"(int x = 0;
    switch (u) { case 0: case 1: x = 5; break; case 2: x = 1; case 3: x += 2; break; case 4: return 40; default: x = 9; }
    return x;)",
                      6),
              ElementsAre(5, 5, 3, 2, 40, 9));
  EXPECT_THAT(
      in_both("int x = 0; switch (int(u) - 1) { case 2: x += 100; case -1: x += 10; case 0: x += 1; } return x;", 5),
      ElementsAre(11, 1, 0, 111, 0));
}

TEST_F(Meanings, TheDefaultStandsAnywhereAmongTheCases) {
  EXPECT_THAT(in_both("int x = 0; switch (u) { case 1: x += 100; default: x += 10; case 2: x += 1; break; case 3: x = "
                      "7; } return x;",
                      5),
              ElementsAre(11, 111, 1, 7, 11));
  EXPECT_THAT(
      in_both("int x = 0; switch (u) { case 0: default: x = 1; break; case 1: x = 2; break; case 2: break; } return x;",
              4),
      ElementsAre(1, 2, 0, 1));
}

TEST_F(Meanings, CasesThatRunOnNestAndLeaveLoops) {
  EXPECT_THAT(in_both(R"(int x = 0;
    for (int i = 0; i < 2; ++i) {
      switch (u) {
        case 0: switch (i) { case 0: x += 1000; case 1: x += 1; }
        case 1: if (i == 1) break; x += 10;
        case 2: if (i == 0 && u != 0) continue; for (int j = 0; j < 2; ++j) x += 50;
      }
      x += 10000;
    }
    return x;)",
                      4),
              ElementsAre(21112, 10010, 10100, 20000));
}

TEST_F(Meanings, AMissingBitIsMinusOne) {
  EXPECT_THAT(results("return int(float(findLSB(u)) + 10 * float(findMSB(u)));", 4), ElementsAre(-11, 0, 11, 10));
  EXPECT_THAT(results("return ((bitCount(uvec2(u, 0)) - 1) >> 4).x + max(findMSB(u), 0);", 3), ElementsAre(-1, 0, 1));
}

TEST_F(Meanings, TheModulusOfALargeNumberIsExact) {
  EXPECT_THAT(results("return (2000000001 + int(u)) % 7;", 3), ElementsAre(6, 0, 1));
  EXPECT_THAT(results("return (ivec2(0, 2000000001 + int(u)) % ivec2(3, 1000)).y;", 2), ElementsAre(1, 2));
}

TEST_F(Meanings, ANumberWithoutASignIsNegated) {
  EXPECT_THAT(results("return int((u + 4) & -(u + 4)) * -int(u);", 3), ElementsAre(0, -1, -4));
}

TEST_F(Meanings, ANanDiffersFromEveryNumber) {
  EXPECT_THAT(results("return uintBitsToFloat(u * 0x3FE00000) != 1.75 ? 1 : 0;", 3), ElementsAre(1, 0, 1));
}

}  // namespace
}  // namespace weft::test
