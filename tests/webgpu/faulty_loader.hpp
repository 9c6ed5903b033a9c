#pragma once

#include <cstdint>

// A library that wgpu takes for Vulkan's loader. It passes everything on to the real one, and fails where it is told.

namespace weft::test::faulty_loader {

/// Makes all calls work again.
void mend();
/// The function of this name runs out of memory once, after `spared` more calls.
void exhaust(const char* function, std::uint32_t spared);
/// The next call of this function loses the device. After that, so says every function that Vulkan allows to.
void lose(const char* function);
/// Whether the failure that was last asked for has come.
bool struck();

}  // namespace weft::test::faulty_loader
