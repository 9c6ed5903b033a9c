#include "d3d12/api.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace weft::d3d12 {
namespace {

struct Meaning {
  std::uint32_t result;
  ErrorCode code;
  std::string_view name;
  std::string_view text;
};

// By number, since only Windows' headers name them all.
constexpr std::array meanings{
    Meaning{0x80004001, ErrorCode::unsupported, "E_NOTIMPL", "the runtime does not implement that"},
    Meaning{0x80004002, ErrorCode::unsupported, "E_NOINTERFACE", "the runtime lacks an interface"},
    Meaning{0x80004005, ErrorCode::driver_error, "E_FAIL", "the driver gave no reason"},
    Meaning{0x8007000E, ErrorCode::out_of_memory, "E_OUTOFMEMORY", "there is not enough memory"},
    Meaning{0x80070057, ErrorCode::driver_error, "E_INVALIDARG", "the runtime refused an argument"},
    Meaning{0x887A0001, ErrorCode::driver_error, "DXGI_ERROR_INVALID_CALL", "the runtime refused the call"},
    Meaning{0x887A0004, ErrorCode::unsupported, "DXGI_ERROR_UNSUPPORTED", "the device cannot do that"},
    Meaning{0x887A0005, ErrorCode::device_lost, "DXGI_ERROR_DEVICE_REMOVED", "the device was removed"},
    Meaning{0x887A0006, ErrorCode::device_lost, "DXGI_ERROR_DEVICE_HUNG", "the device hung"},
    Meaning{0x887A0007, ErrorCode::device_lost, "DXGI_ERROR_DEVICE_RESET", "the device was reset"},
    Meaning{0x887A0020, ErrorCode::device_lost, "DXGI_ERROR_DRIVER_INTERNAL_ERROR", "the driver failed"},
};

}  // namespace

Failure failure(HRESULT result, std::string_view call) {
  const auto number = static_cast<std::uint32_t>(result);
  const auto known = std::ranges::find(meanings, number, &Meaning::result);
  if (known == meanings.end()) {
    return fail(ErrorCode::driver_error, "{} failed with HRESULT {:#010x}", call, number);
  }
  return fail(known->code, "{} ({} gave {})", known->text, call, known->name);
}

Result<OwnList> create_list(ID3D12Device& device, D3D12_COMMAND_LIST_TYPE type) {
  OwnList own;
  WEFT_TRY_SET(own.allocator, make<ID3D12CommandAllocator>("CreateCommandAllocator", [&](auto&&... made) {
                 return device.CreateCommandAllocator(type, made...);
               }));
  WEFT_TRY_SET(own.list, make<ID3D12GraphicsCommandList>("CreateCommandList", [&](auto&&... made) {
                 return device.CreateCommandList(0, type, own.allocator.get(), nullptr, made...);
               }));
  return own;
}

Result<Com<ID3D12Fence>> create_fence(ID3D12Device& device) {
  return make<ID3D12Fence>("CreateFence",
                           [&](auto&&... made) { return device.CreateFence(0, D3D12_FENCE_FLAG_NONE, made...); });
}

}  // namespace weft::d3d12
