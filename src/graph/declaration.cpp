#include "graph/declaration.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/resource_state.hpp"

namespace weft::detail {

void Declaration::begin(std::uint64_t new_stamp) {
  destroy_callbacks();
  unstamp_[0] = new_stamp;
  next_handle_ = new_stamp;
  constant_write_ = nullptr;
  group = Label::no_group;
  resources.clear();
  passes.clear();
  uses.clear();
  resource_labels.clear();
  pass_labels.clear();
  group_labels.clear();
  bodies.clear();
  if (!commands.empty()) {
    std::memset(&commands[0], 0, commands.size());
    commands.clear();
  }
  uniforms.clear();
  imports.clear();
  arena.clear();
  repeatable = true;
  error.reset();
  std::ranges::fill(import_table_, no_index);
  latest_.clear();
  uses_seen_ = 0;
}

std::uint64_t Declaration::add_resource(Name name, Where where, const ResourceDecl& decl) {
  reserve_resource();
  return put_resource(keep(name), where, decl);
}

void PassTables::begin_any_pass(Name name, std::uint64_t frame_stamp, Where where) {
  auto& frame = static_cast<Declaration&>(*this);
  passes.reserve(1);
  bodies.reserve(1);
  pass_labels.append() = label(frame.keep(name), where);
  if (frame_stamp != stamp()) {
    frame.reject(ErrorCode::invalid_call, where, "it is declared in a frame that has ended");
  }
}

void Declaration::destroy_callbacks() {
  for (const Destructor& destructor : destructors_.items()) {
    destructor.destroy(destructor.callback);
  }
  destructors_.clear();
}

const ResourceDecl* Declaration::follow(std::uint64_t handle, Where where) {
  const ResourceDecl* resource = find(handle);
  // Placeholders may form a loop, which no chain as long as the frame leaves.
  for (std::uint32_t hops = 0; resource != nullptr && hops <= resources.size(); ++hops) {
    if (!any(resource->flags, ResourceFlags::placeholder) || resource->shape.format != Format::undefined) {
      return resource;
    }
    if (resource->target.bits == ResourceDecl::unfulfilled.bits) {
      break;
    }
    resource = find(resource->target.bits ^ stamp());
  }
  if (resource == nullptr) {
    reject(ErrorCode::invalid_handle, where, "a handle is empty, or belongs to another frame");
  } else {
    reject_resource(handle,
                    make_error(ErrorCode::unfulfilled_placeholder,
                               "has no size yet: fulfil the placeholder first, or describe it when it is made"),
                    where);
  }
  return nullptr;
}

ImageShape Declaration::shape_of(std::uint64_t handle, Where where) {
  const ResourceDecl* resource = sized(handle, where);
  return resource != nullptr ? resource->shape : ImageShape{.format = Format::rgba8_unorm};
}

std::string Declaration::name_of(std::uint64_t handle) const {
  return find(handle) != nullptr ? structure().resource_name(Version{handle}.resource()) : "(no resource)";
}

std::size_t Declaration::import_place(const rhi::Resource& object) const {
  const std::size_t mask = import_table_.size() - 1;
  std::size_t place = (reinterpret_cast<std::uintptr_t>(&object) * 0x9E3779B97F4A7C15U >> 32U) & mask;
  while (import_table_[place] != no_index && imports[import_table_[place]].object != &object) {
    place = (place + 1) & mask;
  }
  return place;
}

std::uint32_t Declaration::find_import(const rhi::Resource& object) const {
  const std::uint32_t index = imports.empty() ? no_index : import_table_[import_place(object)];
  return index == no_index ? no_index : imports[index].resource;
}

void Declaration::add_import(const Import& import) {
  std::uint32_t first_new = imports.size();
  imports.append() = import;
  if (2 * imports.size() > import_table_.size()) {
    import_table_.assign(std::bit_ceil(4 * imports.size()), no_index);
    first_new = 0;
  }
  for (std::uint32_t i = first_new; i < imports.size(); ++i) {
    import_table_[import_place(*imports[i].object)] = i;
  }
}

void Declaration::note_version(std::uint32_t resource, std::uint32_t number) {
  // Placeholders may form a loop, which no chain as long as the frame leaves.
  for (std::uint32_t hops = 0; hops < resources.size(); ++hops) {
    latest_[resource] = std::max(latest_[resource], number);
    const Version target = resources[resource].target;
    if (target.foreign()) {
      return;
    }
    resource = target.resource();
    number += target.number();
  }
}

void Declaration::fulfil(std::uint32_t placeholder, Version target) {
  resources[placeholder].target = target;
  if (placeholder < latest_.size() && latest_[placeholder] != 0) {
    latest_.resize(resources.size());
    note_version(placeholder, latest_[placeholder]);
  }
}

std::uint64_t Declaration::latest(std::uint32_t resource) {
  latest_.resize(resources.size());
  for (; uses_seen_ < uses.size(); ++uses_seen_) {
    const UseDecl& use = uses[uses_seen_];
    if (writes(use.access) && !use.version.foreign() && use.version.resource() < latest_.size()) {
      note_version(use.version.resource(), use.version.number() + 1);
    }
  }
  return Version::of(resource, latest_[resource]).bits | stamp();
}

void Declaration::reject(Error failure, Where where) {
  if (error) {
    return;
  }
  if (pass_labels.size() > passes.size()) {
    error = in_pass(std::move(failure), structure(), passes.size(), where);
    return;
  }
  if (failure.where.line() != 0) {
    failure.other = failure.where;
  }
  failure.where = where;
  error = std::move(failure);
}

void Declaration::reject_resource(std::uint64_t handle, Error failure, Where where) {
  failure.resource = name_of(handle);
  failure.message = fmt::format("'{}' {}", failure.resource, failure.message);
  if (find(handle) != nullptr) {
    failure.where = resource_labels[Version{handle}.resource()].where;
  }
  reject(std::move(failure), where);
}

void Declaration::reject_constant() {
  const UseDecl& written = *std::exchange(constant_write_, nullptr);
  if (error) {
    return;
  }
  const auto use = std::ranges::find_if(uses.items(), [&](const UseDecl& each) {
    return each.version.bits == written.version.bits && each.access == written.access && each.range == written.range;
  });
  const std::uint32_t pass = structure().pass_of(static_cast<std::uint32_t>(use - uses.items().begin()));
  Error failure{.code = ErrorCode::invalid_access, .resource = name_of(written.version.bits ^ stamp())};
  failure.message =
      fmt::format("'{}' is written through a const handle, which cannot advance to the new version", failure.resource);
  if (find(written.version.bits ^ stamp()) != nullptr) {
    failure.where = resource_labels[written.version.resource()].where;
  }
  error = in_pass(std::move(failure), structure(), pass, {});
}

Error in_pass(Error error, const Structure& frame, std::uint32_t pass, Where where) {
  const Where declared = frame.pass_labels[pass].where;
  error.pass = frame.pass_name(pass);
  error.message = fmt::format("pass '{}': {}", error.pass, error.message);
  if (error.where.line() != 0) {
    error.other = error.where;
  } else if (where.line() != 0 && where.line() != declared.line()) {
    error.other = declared;
  }
  error.where = where.line() != 0 ? where : declared;
  return error;
}

void Command::apply_tags(std::uint32_t uses_end, Entry* entries) const {
  const std::span tags(at<Tag>(bindings_at), std::find(at<Tag>(bindings_at), at<Tag>(bytes), Tag{0}));
  std::uint32_t use = uses_end - count_of(tags);
  for (const Tag tag : tags) {
    entries[tag - 1].kind = Entry::Kind::use;
    entries[tag - 1].index = use++;
  }
}

void Command::find_entries(std::uint32_t uses_end, std::vector<Entry>& entries) const {
  entries.assign(build->slots.elements.size(), {});
  if (has_entries) {
    std::copy_n(at<Entry>(bytes - entry_bytes()), entries.size(), entries.data());
  } else {
    apply_tags(uses_end, entries.data());
  }
}

StoredRef store(const BufferRef& reference, std::uint64_t stamp) {
  if (!reference) {
    return {};
  }
  StoredRef stored{index_of(reference.kind), reference.bits ^ stamp, reference.object, 0, reference.offset};
  if (reference.kind == BufferRef::Kind::fixed) {
    stored.bits = 0;
    const auto* state = static_cast<const BufferState*>(reference.object);
    stored.id = usable(state) ? state->object->id() : 0;
  } else if (reference.kind == BufferRef::Kind::data && !Version{stored.bits}.foreign() &&
             reference.object != nullptr) {
    stored.id = static_cast<const rhi::Buffer*>(reference.object)->id();
  }
  return stored;
}

BufferRef restore(const StoredRef& stored, std::uint64_t stamp) {
  BufferRef reference;
  reference.kind = static_cast<BufferRef::Kind>(stored.kind);
  reference.bits = stored.bits ^ stamp;
  reference.object = stored.object;
  reference.offset = stored.offset;
  return reference;
}

}  // namespace weft::detail
