#include "rhi/device.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace weft::rhi {

Object::Object(Device& device) : owner_(&device), id_(device.next_id()) { ++device.objects_; }

Object::~Object() { --owner_->objects_; }

Result<const View*> Image::view(const ViewDesc& desc) {
  const std::lock_guard lock(mutex_);
  for (const auto& [known, view] : views_) {
    if (known == desc) {
      return view.get();
    }
  }
  return create_view(desc).map([&](std::unique_ptr<View> view) -> const View* {
    return views_.emplace_back(desc, std::move(view)).second.get();
  });
}

void Device::log(Severity severity, std::string_view message) const {
  if (log_) {
    log_(severity, message);
  } else if (severity != Severity::info) {
    fmt::print(stderr, "weft: {}\n", message);
  }
}

void Device::log_validation(Severity severity, std::string_view message) {
  ++validation_messages_;
  log(severity, message);
}

GpuStats Device::stats() const {
  return {.objects = objects_,
          .memory_bytes = static_cast<std::uint64_t>(memory_bytes_.load()),
          .validation_messages = validation_messages_};
}

}  // namespace weft::rhi
