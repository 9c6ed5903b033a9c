#pragma once

#include <dlfcn.h>

#include <memory>

#include "base/failure.hpp"

namespace weft::d3d12::vkd3d {

/// A library of vkd3d's, or beneath it. It is opened on demand, so that programs start where it is not installed.
class Library {
 public:
  /// It stays loaded for good, since the user may hold a device for longer.
  explicit Library(const char* file) : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {}

  /// Null if it lacks the function.
  template <class Function>
  Function find(const char* name) const {
    return handle_ ? reinterpret_cast<Function>(dlsym(handle_.get(), name)) : nullptr;
  }

  template <class Function>
  Status load(Function& function, const char* name) const {
    if (!handle_) {
      return fail(ErrorCode::no_device, "Direct3D 12 needs vkd3d 2.1 here, and {} cannot be loaded", file_);
    }
    function = find<Function>(name);
    if (function == nullptr) {
      return fail(ErrorCode::no_device, "Direct3D 12 needs vkd3d 2.1 here, and {} lacks {}", file_, name);
    }
    return {};
  }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };

  const char* file_;
  std::unique_ptr<void, Close> handle_;
};

}  // namespace weft::d3d12::vkd3d
