#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "runtime/device_state.hpp"
#include "runtime/uploader.hpp"

namespace weft {

using detail::TableState;

namespace {

/// An index that is free once this is destroyed.
class Vacating final : public detail::Retirable {
 public:
  Vacating(std::shared_ptr<TableState::Vacancies> vacancies, std::uint32_t index)
      : vacancies_(std::move(vacancies)), index_(index) {}
  Vacating(const Vacating&) = delete;
  Vacating(Vacating&&) = delete;
  Vacating& operator=(const Vacating&) = delete;
  Vacating& operator=(Vacating&&) = delete;
  ~Vacating() override {
    const std::lock_guard lock(vacancies_->mutex);
    vacancies_->indices.push_back(index_);
  }

 private:
  std::shared_ptr<TableState::Vacancies> vacancies_;
  std::uint32_t index_;
};

Result<std::uint32_t> take_index(TableState& table) {
  const std::lock_guard lock(table.vacancies->mutex);
  std::vector<std::uint32_t>& vacant = table.vacancies->indices;
  if (!vacant.empty()) {
    const std::uint32_t index = vacant.back();
    vacant.pop_back();
    return index;
  }
  const std::uint32_t capacity = table.device->rhi().info().limits.table_textures;
  if (table.textures.size() == capacity) {
    return fail(ErrorCode::limit_exceeded, "the table is full, with {} textures", capacity);
  }
  table.textures.emplace_back();
  return count_of(table.textures) - 1;
}

}  // namespace

TextureTable Gpu::texture_table() const {
  auto state = std::make_unique<TableState>();
  state->device = device_.get();
  auto table = info().features.texture_tables ? device_->rhi().create_table()
                                              : fail(ErrorCode::unsupported, "{} has no texture tables", info().name);
  if (table) {
    state->object = std::move(*table);
  } else {
    state->fail(std::move(table.error()));
  }
  // Textures keep the device alive, so they must not wait in its graveyard as part of the table.
  const auto release = [device = device_](TableState* last) mutable {
    last->textures.clear();
    // Weak pointers keep this deleter, so it must let go of the device itself.
    std::exchange(device, nullptr)->release(std::unique_ptr<detail::Retirable>(last));
  };
  return detail::Internals::own<TextureTable>(std::shared_ptr<TableState>(state.release(), release));
}

Status TextureTable::status() const { return status_of(state()); }

Result<std::uint32_t> TextureTable::add(const Texture& texture) const {
  WEFT_TRY(status());
  WEFT_TRY(texture.status());
  TableState& table = *state();
  auto& image = static_cast<rhi::Image&>(*texture.state()->object);
  const ImageShape& shape = image.desc().shape;
  if (&image.owner() != &table.device->rhi()) {
    return fail(ErrorCode::invalid_handle, "'{}' belongs to another device", texture.state()->name);
  }
  if (shape.kind != ImageKind::flat || shape.layers != 1 || info(shape.format).scalar != Scalar::floating) {
    return fail(ErrorCode::slot_mismatch, "'{}' cannot go in a table, which holds 2D textures of floating-point values",
                texture.state()->name);
  }
  WEFT_TRY_SET(const rhi::View* view, image.view({resolve(Range{}, shape)}));
  table.device->uploader().fail_together(detail::Internals::shared(texture), detail::Internals::shared(*this));
  // Another thread may have submitted its upload since.
  WEFT_TRY(texture.status());
  const std::lock_guard lock(table.mutex);
  WEFT_TRY_SET(const std::uint32_t index, take_index(table));
  static_cast<rhi::Table&>(*table.object).set(index, *view);
  table.textures[index] = texture;
  return index;
}

void TextureTable::remove(std::uint32_t index) const {
  if (!usable(state())) {
    return;
  }
  TableState& table = *state();
  const std::lock_guard lock(table.mutex);
  if (index < table.textures.size() && table.textures[index]) {
    table.textures[index] = {};
    table.device->graveyard().bury(std::make_unique<Vacating>(table.vacancies, index));
  }
}

}  // namespace weft
