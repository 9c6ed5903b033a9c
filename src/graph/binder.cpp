#include "graph/binder.hpp"

#include "base/failure.hpp"
#include "graph/declaration.hpp"

namespace weft::detail {
namespace {

using shader::SlotKind;

/// The usual reason why a value has the wrong size.
std::string_view size_hint(std::uint32_t wanted, std::uint32_t given) {
  if (wanted == 4 && given == 8) {
    return "; a double or a size_t must be cast to 32 bits";
  }
  return wanted > 16 && given < wanted ? "; a block may pad vec3s, matrix columns and array elements to 16 bytes" : "";
}

std::string explain(Misfit misfit, const SlotTable::Target& target, const Binding& binding) {
  switch (misfit) {
    case Misfit::size:
      return fmt::format("takes {} bytes, but was given {}{}", target.bytes, binding.size,
                         size_hint(target.bytes, binding.size));
    case Misfit::numbers:
      return binding.numbers == Binding::Numbers::floating ? "holds integers, but was given floating-point numbers"
                                                           : "holds floating-point numbers, but was given integers";
    case Misfit::access:
      return binding.kind <= Binding::Kind::use
                 ? fmt::format("is used as {}, but was declared as {}", to_string(target.access),
                               to_string(binding.use.access))
                 : "may be written, but was given something that cannot change; mark it readonly in the shader";
    case Misfit::stale_data: return "was given data of another frame";
    case Misfit::other_device: return "was given an object of another device";
    default: break;
  }
  if (target.role == SlotTable::Role::member || target.entry == SlotTable::no_entry) {
    return binding.kind == Binding::Kind::value ? "is part of a block that is bound to a buffer" : "takes a value";
  }
  return fmt::format("takes {}", what_fits(target.slot->kind));
}

}  // namespace

std::string_view what_fits(SlotKind kind) {
  switch (kind) {
    case SlotKind::sampled_image: return "an image or a texture";
    case SlotKind::storage_image: return "an image of the frame";
    case SlotKind::sampler: return "a sampler";
    case SlotKind::combined: return "an image or a texture, and a sampler";
    case SlotKind::uniform_buffer: return "a value, a buffer, or bytes from Frame::data";
    case SlotKind::storage_buffer: return "a buffer, or bytes from Frame::data";
    case SlotKind::table: break;
  }
  return "a texture table";
}

namespace {

Misfit bind_object(const Bound& bound, const SlotTable::Target& target, const Binding& binding) {
  if (target.role == SlotTable::Role::member || target.entry == SlotTable::no_entry) {
    return Misfit::kind;
  }
  Entry& entry = bound.entries[target.entry];
  if (binding.kind == Binding::Kind::sampler) {
    if (target.slot->kind != SlotKind::sampler && target.slot->kind != SlotKind::combined) {
      return Misfit::kind;
    }
    entry.extra = sampler_bits(binding.sampler);
    return Misfit::none;
  }
  const bool is_data = binding.kind == Binding::Kind::data;
  if (target.fixed_kind != (is_data ? Binding::Kind::static_buffer : binding.kind)) {
    return Misfit::kind;
  }
  if (writes(target.access)) {
    return Misfit::access;
  }
  if (!is_data) {
    return usable(state_of(binding)) ? Misfit::other_device : Misfit::unusable;
  }
  const Data& data = *binding.data;
  if (data.stamp != bound.stamp || data.buffer == nullptr) {
    return Misfit::stale_data;
  }
  auto* buffer = static_cast<rhi::Buffer*>(const_cast<void*>(data.buffer));
  entry = {buffer, buffer->id(), data.bytes.size(), static_cast<std::uint32_t>(data.offset), Entry::Kind::data};
  return Misfit::none;
}

}  // namespace

Misfit bind_other(const Bound& bound, const SlotTable::Target& target, const Binding& binding) {
  if (target.role == SlotTable::Role::unused) {
    return Misfit::none;
  }
  if (binding.kind <= Binding::Kind::use) {
    return target.access == Access::none ? Misfit::kind : Misfit::access;
  }
  if (binding.kind != Binding::Kind::value) {
    return bind_object(bound, target, binding);
  }
  if (target.role == SlotTable::Role::resource) {
    return Misfit::kind;
  }
  if (!size_fits(target, binding)) {
    return Misfit::size;
  }
  if (binding.numbers == target.wrong_numbers) {
    return Misfit::numbers;
  }
  // The block is bound to a buffer, which only a value for all of it can replace.
  if (target.role == SlotTable::Role::member) {
    return Misfit::kind;
  }
  bound.entries[target.entry] = {};
  bind_value(target, binding, bound.uniforms);
  return Misfit::none;
}

Error unknown_slot(const Build& build, const Binding& binding) {
  return make_error(ErrorCode::unknown_slot, "{} has no slot '{}'; it has {}", build.name, binding.slot.name,
                    build.slots.names());
}

Error unbound_slots(const Build& build, SlotTable::Mask bound) {
  return make_error(ErrorCode::unbound_slot, "nothing is bound to {} of {}", build.slots.missing(bound), build.name);
}

Error misfit_error(const Declaration& frame, Misfit misfit, const Build& build, const SlotTable::Target& target,
                   const Binding& binding) {
  const std::string_view name = binding.slot.name;
  if (misfit == Misfit::unusable) {
    Error error = why_unusable(state_of(binding));
    error.message = fmt::format("slot '{}' of {}: {}", name, build.name, error.message);
    return error;
  }
  const bool foreign = misfit == Misfit::stale_data || misfit == Misfit::other_device;
  Error error = make_error(foreign ? ErrorCode::invalid_handle : ErrorCode::slot_mismatch, "slot '{}' of {} {}", name,
                           build.name, explain(misfit, target, binding));
  if (binding.kind <= Binding::Kind::use) {
    error.resource = frame.name_of(binding.use.resource.bits);
  } else if (binding.kind <= Binding::Kind::static_buffer && binding.object != nullptr) {
    error.resource = static_cast<const ResourceState*>(state_of(binding))->name;
  }
  if (!error.resource.empty()) {
    error.message += fmt::format(" (the resource is '{}')", error.resource);
  }
  return error;
}

Error why_no_build(const PipelineState* state) {
  if (state == nullptr) {
    return make_error(ErrorCode::invalid_handle, "the pipeline is empty");
  }
  const Status status = state->status();
  return status ? make_error(ErrorCode::invalid_handle, "the pipeline belongs to another device") : status.error();
}

}  // namespace weft::detail
