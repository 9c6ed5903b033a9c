#pragma once

#include "conformance/conformance.hpp"

namespace weft::test {

class OnD3d12 : public Conformance {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "d3d12", .debug_names = true}; }
};

}  // namespace weft::test
