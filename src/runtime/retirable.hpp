#pragma once

#include <memory>

namespace weft::detail {

/// Something that frames refer to by plain pointer, so it must outlive every frame begun before it was let go.
class Retirable {
 public:
  Retirable() = default;
  Retirable(const Retirable&) = delete;
  Retirable(Retirable&&) = delete;
  Retirable& operator=(const Retirable&) = delete;
  Retirable& operator=(Retirable&&) = delete;
  virtual ~Retirable() = default;
};

/// Makes any movable value retirable.
template <class T>
std::unique_ptr<Retirable> as_retirable(T value) {
  struct Holder final : Retirable {
    explicit Holder(T&& held) : value(std::move(held)) {}
    T value;
  };
  return std::make_unique<Holder>(std::move(value));
}

}  // namespace weft::detail
