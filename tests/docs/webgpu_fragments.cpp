// The code of docs/webgpu.md. It is compiled, and never run.

#include "weft/webgpu.hpp"

namespace fragments {

void adopt(WGPUDeviceDescriptor& descriptor, WGPUInstance instance, WGPUAdapter adapter, WGPUDevice device) {
  descriptor.uncapturedErrorCallbackInfo.callback = [](auto*, WGPUErrorType type, WGPUStringView message, void*,
                                                       void*) {
    if (!weft::webgpu::claim_error(type, message)) { /* It is yours. */
    }
  };
  descriptor.deviceLostCallbackInfo.callback = [](auto*, auto, WGPUStringView message, void*, void*) {
    weft::webgpu::claim_loss(message);
  };
  // Request the device.
  weft::Gpu gpu = weft::webgpu::adopt({instance, adapter, device}).value();
}

}  // namespace fragments
