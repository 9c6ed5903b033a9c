#include <algorithm>

#include "base/failure.hpp"
#include "inspect/frame_data.hpp"
#include "inspect/frame_scanner.hpp"
#include "inspect/text.hpp"

namespace weft {
namespace {

using namespace inspect;
using detail::FrameFileData;
using detail::Names;

/// Appends one JSON object to a text, and closes it when it goes.
class Object {
 public:
  explicit Object(std::string& text) : text_(text) { text_ += '{'; }
  Object(const Object&) = delete;
  Object(Object&&) = delete;
  Object& operator=(const Object&) = delete;
  Object& operator=(Object&&) = delete;
  ~Object() { text_ += '}'; }

  /// Adds a member whose value is already JSON.
  void raw(Key key, std::string_view value) {
    text_.append(text_.back() == '{' ? "\"" : ", \"").append(key_names[index_of(key)]).append("\": ").append(value);
  }
  void text(Key key, std::string_view value) { raw(key, json_string(value)); }
  void number(Key key, std::uint64_t value, std::uint64_t implied) {
    if (value != implied) {
      raw(key, std::to_string(value));
    }
  }
  void flags(unsigned bits, std::span<const Key> keys) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (((bits >> i) & 1U) != 0) {
        raw(keys[i], "true");
      }
    }
  }
  void set(Key key, unsigned bits, std::span<const std::string_view> names) {
    if (bits != 0) {
      raw(key, json_set(bits, names));
    }
  }
  void span(Key key, std::uint32_t first, std::uint32_t count) {
    if (first != 0 || count != 0) {
      raw(key, count != 0 ? fmt::format("[{}, {}]", first, count) : fmt::format("[{}, \"rest\"]", first));
    }
  }
  void source(const Names::Origin& origin) {
    if (!origin.source.empty()) {
      text(Key::source, origin.source);
    }
  }

 private:
  std::string& text_;
};

bool is_fulfilled(const ResourceDecl& decl) {
  return any(decl.flags, ResourceFlags::placeholder) && decl.target.bits != ResourceDecl::unfulfilled.bits;
}

void write_shape(Object& object, const ImageShape& shape) {
  if (shape.format != Format::undefined) {
    object.text(Key::format, info(shape.format).name);
  }
  const auto [width, height, depth] = shape.size;
  object.raw(Key::size, shape.kind == ImageKind::volume || depth != 1
                            ? fmt::format("[{}, {}, {}]", width, height, depth)
                            : fmt::format("[{}, {}]", width, height));
  object.number(Key::mips, shape.mips, 1);
  object.number(Key::layers, shape.layers, 1);
  object.number(Key::samples, shape.samples, 1);
  if (shape.kind == ImageKind::cube) {
    object.raw(Key::cube, "true");
  }
}

void write_resource(std::string& text, const FrameFileData& data, std::uint32_t index) {
  const ResourceDecl& decl = data.resources[index];
  Object object(text);
  object.text(Key::name, data.resource_names.name(index));
  object.text(Key::type, resource_kind_names[decl.kind == ResourceKind::image ? 0 : 1]);
  if (decl.kind == ResourceKind::image) {
    write_shape(object, decl.shape);
  } else {
    object.number(Key::bytes, decl.bytes, 0);
  }
  const bool imported = any(decl.flags, ResourceFlags::imported);
  object.flags(index_of(imported ? decl.flags : decl.flags & ResourceFlags::placeholder), resource_flag_keys);
  if (is_fulfilled(decl)) {
    object.text(Key::target, data.resource_names.name(decl.target.resource()));
    object.number(Key::target_version, decl.target.number(), 0);
  }
  object.number(Key::final_version, decl.final_version, ResourceDecl::any_version);
  if (imported) {
    object.set(Key::usage, index_of(decl.allowed), usage_names);
    if (decl.exit != Access::none) {
      object.text(Key::exit, to_string(decl.exit));
    }
    object.set(Key::exit_stages, index_of(decl.exit_stages), stage_names);
  }
  object.source(data.resource_names.origin(index));
}

void write_use(std::string& text, const FrameFileData& data, const UseDecl& use, std::uint32_t implied_version) {
  Object object(text);
  object.text(Key::resource, data.resource_names.name(use.version.resource()));
  object.text(Key::access, to_string(use.access));
  object.span(Key::mips, use.range.first_mip, use.range.mip_count);
  object.span(Key::layers, use.range.first_layer, use.range.layer_count);
  object.number(Key::version, use.version.number(), implied_version);
  if (by_shaders(use.access)) {
    object.set(Key::stages, use.detail, stage_names);
  } else if (use.access == Access::resolve_write && use.detail != 0) {
    object.raw(Key::resolves, std::to_string(use.detail - 1));
  } else if ((use.access == Access::color_write || use.access == Access::depth_write) &&
             use.detail == UseDecl::cleared) {
    object.raw(Key::clear, "true");
  }
}

void write_pass(std::string& text, const FrameFileData& data, std::uint32_t index, detail::ImpliedVersions& implied) {
  const PassDecl& pass = data.passes[index];
  Object object(text);
  object.text(Key::name, data.pass_names.name(index));
  object.text(Key::kind, to_string(pass.kind));
  object.flags(index_of(pass.flags), pass_flag_keys);
  object.number(Key::parts, pass.parts, 1);
  object.source(data.pass_names.origin(index));
  object.raw(Key::uses, "[");
  for (const UseDecl& use : Structure{.passes = data.passes, .uses = data.uses}.uses_of(index)) {
    text += text.back() == '[' ? "" : ", ";
    write_use(text, data, use, implied.of(index, use.version.resource()));
    implied.note(index, use);
  }
  text += ']';
}

Status check_handles(const Structure& frame) {
  const auto is_foreign = [&](Version version) {
    return version.foreign() || version.resource() >= frame.resources.size();
  };
  for (std::uint32_t i = 0; i < frame.uses.size(); ++i) {
    if (is_foreign(frame.uses[i].version)) {
      return fail(ErrorCode::invalid_handle, "pass {} cannot be captured: it uses a handle that is not this frame's",
                  excerpt(frame.pass_name(frame.pass_of(i))));
    }
  }
  for (std::uint32_t i = 0; i < frame.resources.size(); ++i) {
    if (is_fulfilled(frame.resources[i]) && is_foreign(frame.resources[i].target)) {
      return fail(ErrorCode::invalid_handle, "placeholder {} cannot be captured: its target is not this frame's",
                  excerpt(frame.resource_name(i)));
    }
  }
  return {};
}

/// The labels' paths in valid UTF-8. Mending a name may make it equal to another, so it comes before they are numbered.
Names mended(const Structure& frame, std::span<const Label> labels) {
  Names names;
  for (const Label& label : labels) {
    names.add(valid_utf8(frame.path(label)), {}, 0);
  }
  return names;
}

Names with_sources(const std::vector<std::string>& identities, std::span<const Label> labels) {
  Names names;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::source_location where = labels[i].where;
    names.add(identities[i], where.line() != 0 ? fmt::format("{}:{}", where.file_name(), where.line()) : "", 0);
  }
  return names;
}

}  // namespace

Result<FrameFile> FrameFile::capture(const Structure& frame, std::string_view name) {
  WEFT_TRY(check_handles(frame));
  const Names resources = mended(frame, frame.resource_labels);
  const Names passes = mended(frame, frame.pass_labels);
  const Structure renamed{frame.resources, frame.passes, frame.uses, resources.labels(), passes.labels()};
  auto data = std::make_shared<FrameFileData>();
  data->origin = data->name = name;
  data->resources.assign(frame.resources.begin(), frame.resources.end());
  data->passes.assign(frame.passes.begin(), frame.passes.end());
  data->uses.assign(frame.uses.begin(), frame.uses.end());
  data->resource_names = with_sources(resource_identities(renamed), frame.resource_labels);
  data->pass_names = with_sources(pass_identities(renamed), frame.pass_labels);
  return FrameFile(std::move(data));
}

std::string FrameFile::text() const {
  std::string text =
      fmt::format("{{\"version\": {}, \"name\": {},\n \"resources\": [", format_version, json_string(data_->name));
  for (std::uint32_t i = 0; i < data_->resources.size(); ++i) {
    text += i == 0 ? "\n  " : ",\n  ";
    write_resource(text, *data_, i);
  }
  text += "\n ],\n \"passes\": [";
  detail::ImpliedVersions implied(data_->resources.size());
  for (std::uint32_t i = 0; i < data_->passes.size(); ++i) {
    text += i == 0 ? "\n  " : ",\n  ";
    write_pass(text, *data_, i, implied);
  }
  return text += "\n ]}\n";
}

}  // namespace weft
