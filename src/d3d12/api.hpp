#pragma once

// Direct3D 12's declarations, from Windows' headers or from vkd3d's.

// COM returns a struct through a pointer that follows `this`. GCC and Clang do that only if it is spelled out.
#define WIDL_EXPLICIT_AGGREGATE_RETURNS
#ifndef NOMINMAX
#define NOMINMAX
#endif

#ifdef _WIN32
#include <d3d12.h>
#else
#include "d3d12/vkd3d_api.hpp"
#endif

// The headers of MinGW 10 lack these.
#ifndef D3D12_MAX_MAXANISOTROPY
#define D3D12_MAX_MAXANISOTROPY 16
#endif
#ifndef D3D12_MAX_MULTISAMPLE_SAMPLE_COUNT
#define D3D12_MAX_MULTISAMPLE_SAMPLE_COUNT 32
#endif
#ifndef D3D12_MAX_SHADER_VISIBLE_SAMPLER_HEAP_SIZE
#define D3D12_MAX_SHADER_VISIBLE_SAMPLER_HEAP_SIZE 2048
#endif
#ifndef D3D12_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION
#define D3D12_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION 65535
#endif
#ifndef D3D12_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES
#define D3D12_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES 2048
#endif

#include <memory>
#include <string_view>

#include "base/failure.hpp"

namespace weft::d3d12 {

struct Release {
  void operator()(IUnknown* object) const { object->Release(); }
};

/// Owns one reference to a COM object.
template <class Interface>
using Com = std::unique_ptr<Interface, Release>;

/// Another reference to an object.
template <class Interface>
Com<Interface> share(Interface& object) {
  object.AddRef();
  return Com<Interface>(&object);
}

template <class Interface>
const GUID& iid() {
  return __uuidof(Interface);
}

/// What a call's failure means.
[[gnu::cold]] Failure failure(HRESULT result, std::string_view call);

inline Status outcome(HRESULT result, std::string_view call) {
  return SUCCEEDED(result) ? Status{} : failure(result, call);
}

/// The object that `function` makes, given the last two arguments of a `Create` method.
template <class Interface, class Function>
Result<Com<Interface>> make(std::string_view call, const Function& function) {
  void* object = nullptr;
  WEFT_TRY(outcome(function(iid<Interface>(), &object), call));
  return Com<Interface>(static_cast<Interface*>(object));
}

/// Another interface of an object, or null if it lacks that.
template <class Interface>
Com<Interface> query(IUnknown& object) {
  void* other = nullptr;
  return Com<Interface>(SUCCEEDED(object.QueryInterface(iid<Interface>(), &other)) ? static_cast<Interface*>(other)
                                                                                   : nullptr);
}

/// A command list, and the allocator that holds its commands.
struct OwnList {
  Com<ID3D12CommandAllocator> allocator{};
  Com<ID3D12GraphicsCommandList> list{};
};

/// It is open.
Result<OwnList> create_list(ID3D12Device& device, D3D12_COMMAND_LIST_TYPE type);
Result<Com<ID3D12Fence>> create_fence(ID3D12Device& device);

inline std::string_view bytes_in(ID3DBlob& blob) {
  return {static_cast<const char*>(blob.GetBufferPointer()), blob.GetBufferSize()};
}

}  // namespace weft::d3d12
