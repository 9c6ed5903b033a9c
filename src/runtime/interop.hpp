#pragma once

#include "base/failure.hpp"
#include "runtime/native.hpp"

// The checks that every executor's public header makes. `Own` is that executor's device.

namespace weft::detail {

template <class Own>
Result<Own*> executor_of(rhi::Device& device) {
  if (auto* own = dynamic_cast<Own*>(&device)) {
    return own;
  }
  return fail(ErrorCode::unsupported, "this function of an executor's header does not work on the executor '{}'",
              device.info().backend);
}

/// A callback's object, which may be null. If it is another executor's, the frame fails and the result is null.
template <class Own, class Object>
Object* if_own(Commands& commands, Object* object, std::source_location where = {}) {
  if (object == nullptr) {
    return nullptr;
  }
  Result<Own*> device = executor_of<Own>(object->owner());
  if (!device) {
    device.error().where = where;
    fail_frame(commands, std::move(device.error()));
  }
  return device ? object : nullptr;
}

/// Refuses the shape of a user's image if Weft could not have made it.
inline Status check_wrapped(const ImageShape& shape) {
  const Status valid = check_resource({.shape = shape});
  return valid ? Status() : fail(valid.error().code, "it {}", valid.error().message);
}

}  // namespace weft::detail
