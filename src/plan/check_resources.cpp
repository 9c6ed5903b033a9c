#include <bit>

#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft {
namespace planning {
namespace {

static_assert(std::has_single_bit(limits::image_size), "`is_plain` checks two sizes at once");

constexpr Accesses image_accesses = copy_accesses | bits(Access::sampled, Access::present);

Status check_buffer(const ResourceDecl& buffer) {
  if (buffer.bytes == 0) {
    return fail(ErrorCode::invalid_resource, "has no bytes");
  }
  if (buffer.bytes > limits::resource_bytes) {
    return fail(ErrorCode::limit_exceeded, "has {} bytes, and the limit is {}", buffer.bytes, limits::resource_bytes);
  }
  if (buffer.shape.mips != 1 || buffer.shape.layers != 1 || any(buffer.flags, ResourceFlags::acquired)) {
    return fail(ErrorCode::invalid_resource, "is a buffer, so it cannot have mips or layers, or be a window's image");
  }
  return {};
}

/// The checks that only images with mips, layers, samples or depth can fail.
Status check_arrangement(const ImageShape& shape, const FormatInfo& format) {
  const auto [width, height, depth] = shape.size;
  if (index_of(shape.kind) > index_of(ImageKind::cube) || shape.mips == 0 || shape.layers == 0 ||
      !std::has_single_bit(shape.samples)) {
    return fail(ErrorCode::invalid_resource,
                "has {} mips, {} layers and {} samples; it needs a known kind, at least one of each, and a power of "
                "two for the samples",
                shape.mips, shape.layers, shape.samples);
  }
  if (shape.layers > limits::layers || shape.samples > limits::samples) {
    return fail(ErrorCode::limit_exceeded, "has {} layers and {} samples, and the limits are {} and {}", shape.layers,
                shape.samples, limits::layers, limits::samples);
  }
  if (const auto most = static_cast<std::uint32_t>(std::bit_width(width | height | depth)); shape.mips > most) {
    return fail(ErrorCode::invalid_resource, "has {} mips, but its size allows {}", shape.mips, most);
  }
  if (shape.kind == ImageKind::volume ? shape.layers > 1 || format.depth : depth > 1) {
    return fail(ErrorCode::invalid_resource,
                "mixes up slices and layers: only a volume has slices, and it has one layer and no depth format");
  }
  if (shape.kind == ImageKind::cube && (width != height || shape.layers % 6 != 0)) {
    return fail(ErrorCode::invalid_resource, "is a cube, so it must be square and have a multiple of six layers");
  }
  if (shape.samples > 1 && (shape.mips > 1 || shape.kind != ImageKind::flat || format.block_size > 1)) {
    return fail(ErrorCode::invalid_resource, "is multisampled, so it must be flat, uncompressed and have one mip");
  }
  // Twice the first mip of the largest format is an upper bound, and costs less than the exact sum.
  if (std::uint64_t{width} * height * depth * shape.layers * shape.samples > limits::resource_bytes / 32 &&
      packed_bytes(shape) > limits::resource_bytes) {
    return fail(ErrorCode::limit_exceeded, "has {} bytes, and the limit is {}", packed_bytes(shape),
                limits::resource_bytes);
  }
  return {};
}

bool has_image_format(const ImageShape& shape) {
  return shape.format != Format::undefined && index_of(shape.format) < format_count &&
         (shape.format < Format::rgb32_uint || shape.format > Format::rgb32_float);
}

/// Whether this is one of the commonest sorts of resource, and valid.
bool is_plain(const ResourceDecl& resource) {
  const ImageShape& shape = resource.shape;
  if (shape.mips != 1 || shape.layers != 1) {
    return false;
  }
  if (resource.kind != ResourceKind::image) {
    return resource.kind == ResourceKind::buffer && resource.bytes - 1 < limits::resource_bytes &&
           resource.flags == ResourceFlags::none;
  }
  return ((shape.size.width - 1) | (shape.size.height - 1)) < limits::image_size && shape.size.depth == 1 &&
         shape.samples == 1 && shape.kind == ImageKind::flat && has_image_format(shape);
}

Status check_image(const ImageShape& shape) {
  const auto [width, height, depth] = shape.size;
  if (!has_image_format(shape)) {
    return fail(ErrorCode::invalid_resource, "has the format {}, which no image can have", info(shape.format).name);
  }
  if (width == 0 || height == 0 || depth == 0) {
    return fail(ErrorCode::invalid_resource, "has no texels: its size is {}x{}x{}", width, height, depth);
  }
  if (std::max({width, height, depth}) > limits::image_size) {
    return fail(ErrorCode::limit_exceeded, "has the size {}x{}x{}, and the limit for each is {}", width, height, depth,
                limits::image_size);
  }
  return check_arrangement(shape, info(shape.format));
}

/// What an image's format decides.
struct FormatRule {
  Accesses legal = Accesses::none;
  Aspect aspect = Aspect::buffer;
};

FormatRule rule_for_format(Format format) {
  const FormatInfo& facts = info(format);
  if (facts.depth) {
    return {image_accesses | bit(Access::resolve_write) | depth_accesses, Aspect::depth};
  }
  const Accesses drawable = bit(Access::resolve_write) | color_accesses | storage_accesses;
  return {facts.block_size == 1 ? image_accesses | drawable : image_accesses, Aspect::color};
}

std::array<FormatRule, format_count> make_format_rules() {
  std::array<FormatRule, format_count> rules;
  for (const unsigned format : Indices(0, format_count)) {
    rules[format] = rule_for_format(static_cast<Format>(format));
  }
  return rules;
}

[[gnu::noinline]] Status add_import(Workspace& work, std::uint32_t index) {
  const ResourceDecl& declared = work.frame.resources[index];
  Resource& resource = work.resources[index];
  resource.import = declared.flags;
  resource.effect = any(declared.flags, ResourceFlags::manual) ? Effect::manual : Effect::imported;
  work.imports.push_back(index);
  if (declared.allowed != Usage::none) {
    for (unsigned value = 1; value < access_count; ++value) {
      const AccessRule& rule = rule_for(static_cast<Access>(value), resource.aspect);
      if (!contains(declared.allowed, rule.usage)) {
        resource.legal = without(resource.legal, rule.state.accesses);
      }
    }
  }
  if (declared.exit != Access::none &&
      (index_of(declared.exit) >= access_count || !any(resource.legal, bit(declared.exit)))) {
    return misuse(work.frame, {.resource = index}, ErrorCode::invalid_access,
                  "cannot be left ready for {}: its kind, its format or its usage rules that out",
                  to_string(declared.exit));
  }
  return {};
}

/// Whether `actual` is what a placeholder promised. One with no format, or no bytes, takes any of its kind.
bool fulfils(const ResourceDecl& actual, const ResourceDecl& placeholder) {
  if (actual.kind != placeholder.kind) {
    return false;
  }
  return actual.kind == ResourceKind::buffer
             ? placeholder.bytes == 0 || placeholder.bytes == actual.bytes
             : placeholder.shape.format == Format::undefined || placeholder.shape == actual.shape;
}

/// Makes the placeholder `index` stand for what its target, which is resolved, stands for.
Status bind_placeholder(Workspace& work, std::uint32_t index) {
  const Structure& frame = work.frame;
  const ResourceDecl& declared = frame.resources[index];
  const Resource& target = work.resources[declared.target.resource()];
  Resource& placeholder = work.resources[index];
  placeholder.actual = target.actual;
  if (target.actual == no_index) {
    return {};
  }
  placeholder.version_offset = target.version_offset + declared.target.number();
  if (placeholder.version_offset > Version::field_mask) {
    return misuse(frame, {.resource = index}, ErrorCode::invalid_handle,
                  "is fulfilled by a version that nothing makes");
  }
  if (!fulfils(frame.resources[target.actual], declared)) {
    Failure failure =
        misuse(frame, {.resource = index}, ErrorCode::unfulfilled_placeholder,
               "is fulfilled by '{}', which has another kind, format or size", frame.resource_name(target.actual));
    failure.value().other = frame.resource_labels[target.actual].where;
    return failure;
  }
  if (declared.final_version <= Version::field_mask) {
    std::uint32_t& last = work.resources[target.actual].final_version;
    last = std::min(last, declared.final_version + placeholder.version_offset);
  }
  work.plan->resources[index].actual = target.actual;
  return {};
}

/// Resolves the placeholder `start` and those that it leads through. `writer` links the path back to `start`.
Status follow_placeholder(Workspace& work, std::uint32_t start) {
  const Structure& frame = work.frame;
  const auto is_open = [&](std::uint32_t index) {
    return work.resources[index].actual == index && any(frame.resources[index].flags, ResourceFlags::placeholder);
  };
  std::uint32_t previous = no_index;
  for (std::uint32_t at = start; is_open(at);) {
    const Version target = frame.resources[at].target;
    // Until it is bound it stands for nothing, and so does a loop that comes back to it.
    work.resources[at].actual = no_index;
    if (target.bits == ResourceDecl::unfulfilled.bits) {
      break;
    }
    if (target.foreign() || target.resource() >= frame.resources.size()) {
      return misuse(frame, {.resource = at}, ErrorCode::invalid_handle,
                    "is fulfilled by a handle that is empty or belongs to another frame");
    }
    work.resources[at].writer = std::exchange(previous, at);
    at = target.resource();
  }
  for (; previous != no_index; previous = work.resources[previous].writer) {
    WEFT_TRY(bind_placeholder(work, previous));
  }
  return {};
}

/// Marks where the uses' ranges begin and end, and gives the resources that they cut.
void mark_cuts(Workspace& work, std::vector<std::uint32_t>& cut_resources) {
  work.cuts.assign(1, 0);
  cut_resources.clear();
  for (const UseDecl& use : work.frame.uses) {
    if (is_default(use.range) || use.version.resource() >= work.frame.resources.size()) {
      continue;
    }
    const std::uint32_t index = work.resources[use.version.resource()].actual;
    Range range = use.range;
    if (index == no_index || !spell_out(range, work.cells[index])) {
      continue;
    }
    const Range whole = work.cells[index];
    if (range.mip_count == whole.mip_count && range.layer_count == whole.layer_count) {
      continue;
    }
    Resource& resource = work.resources[index];
    if (resource.cuts == 0) {
      resource.cuts = count_of(work.cuts);
      work.cuts.resize(work.cuts.size() + whole.mip_count + whole.layer_count + 2);
      cut_resources.push_back(index);
    }
    std::uint16_t* rows = &work.cuts[resource.cuts];
    std::uint16_t* columns = rows + whole.mip_count + 1;
    rows[range.first_mip] = rows[range.first_mip + range.mip_count] = 1;
    columns[range.first_layer] = columns[range.first_layer + range.layer_count] = 1;
  }
}

/// Turns the marks at `count + 1` borders into the number of the piece that begins at each.
void number_pieces(std::uint16_t* borders, std::uint32_t count) {
  borders[0] = 0;
  borders[count] = 1;
  std::partial_sum(borders, borders + count + 1, borders);
}

/// Calls `visit` with the first element and the size of each numbered piece.
template <class Visit>
void for_each_piece(const std::uint16_t* borders, std::uint32_t count, Visit visit) {
  for (std::uint32_t first = 0, at = 1; at <= count; ++at) {
    if (borders[at] != borders[first]) {
      visit(first, at - first);
      first = at;
    }
  }
}

void cut_into_cells(Workspace& work, std::uint32_t index) {
  const ImageShape& shape = work.frame.resources[index].shape;
  Resource& resource = work.resources[index];
  std::uint16_t* rows = &work.cuts[resource.cuts];
  std::uint16_t* columns = rows + shape.mips + 1;
  number_pieces(rows, shape.mips);
  number_pieces(columns, shape.layers);
  resource.cells = {count_of(work.cells), std::uint32_t{rows[shape.mips]} * columns[shape.layers]};
  work.cells.resize(resource.cells.end());
  Range* cell = &work.cells[resource.cells.first];
  for_each_piece(rows, shape.mips, [&](std::uint32_t first_mip, std::uint32_t mips) {
    for_each_piece(columns, shape.layers, [&](std::uint32_t first_layer, std::uint32_t layers) {
      *cell++ = {static_cast<std::uint8_t>(first_mip), static_cast<std::uint8_t>(mips),
                 static_cast<std::uint16_t>(first_layer), static_cast<std::uint16_t>(layers)};
    });
  });
}

Status check_counts(const Structure& frame) {
  if (frame.passes.size() > limits::passes || frame.resources.size() > limits::resources ||
      frame.uses.size() > limits::uses) {
    return fail(ErrorCode::limit_exceeded,
                "the frame has {} passes, {} resources and {} uses, and the limits are {}, {} and {}",
                frame.passes.size(), frame.resources.size(), frame.uses.size(), limits::passes, limits::resources,
                limits::uses);
  }
  if (frame.pass_labels.size() < frame.passes.size() || frame.resource_labels.size() < frame.resources.size()) {
    return fail(ErrorCode::invalid_call, "the frame's structure needs a label for each pass and each resource");
  }
  return {};
}

/// Fills in each resource as one cell with the same index, and lists the placeholders.
Status add_resources(Workspace& work, std::vector<std::uint32_t>& placeholders) {
  static const auto format_rules = make_format_rules();
  const std::span<const ResourceDecl> all = work.frame.resources;
  work.resources.resize(all.size());
  work.cells.resize(all.size());
  work.plan->resources.resize(all.size());
  const std::span<Resource> resources = work.resources;
  const std::span<Range> cells = work.cells;
  const std::span<PlannedResource> planned = work.plan->resources;
  std::uint64_t subresources = 0;
  for (const std::uint32_t index : Indices(0, count_of(all))) {
    const ResourceDecl& declared = all[index];
    planned[index] = {.actual = index};
    if (any(declared.flags, ResourceFlags::placeholder)) [[unlikely]] {
      resources[index] = {.version = ResourceDecl::unfulfilled, .actual = index};
      placeholders.push_back(index);
      continue;
    }
    if (!is_plain(declared)) {
      if (const Status status = check_resource(declared); !status) {
        return blame(work.frame, {.resource = index}, status.error().code, status.error().message);
      }
    }
    const ImageShape& shape = declared.shape;
    const FormatRule rule =
        declared.kind == ResourceKind::buffer ? FormatRule{buffer_accesses} : format_rules[index_of(shape.format)];
    resources[index] = {.version = {index},
                        .actual = index,
                        .final_version = declared.final_version,
                        .cells = {index, 1},
                        .subresources = shape.mips * shape.layers,
                        .legal = rule.legal,
                        .aspect = rule.aspect};
    cells[index] = {0, static_cast<std::uint8_t>(shape.mips), 0, static_cast<std::uint16_t>(shape.layers)};
    subresources += resources[index].subresources;
    if (any(declared.flags, ResourceFlags::imported)) {
      WEFT_TRY(add_import(work, index));
    }
  }
  if (subresources > limits::subresources) {
    return fail(ErrorCode::limit_exceeded, "the frame's resources have {} subresources, and the limit is {}",
                subresources, limits::subresources);
  }
  return {};
}

}  // namespace

Status check_resources(Workspace& work, std::vector<std::uint32_t>& pending) {
  WEFT_TRY(check_counts(work.frame));
  work.imports.clear();
  pending.clear();
  WEFT_TRY(add_resources(work, pending));
  for (const std::uint32_t placeholder : pending) {
    WEFT_TRY(follow_placeholder(work, placeholder));
  }
  mark_cuts(work, pending);
  for (const std::uint32_t index : pending) {
    cut_into_cells(work, index);
  }
  return {};
}

}  // namespace planning

Status check_resource(const ResourceDecl& resource) {
  switch (resource.kind) {
    case ResourceKind::image: return planning::check_image(resource.shape);
    case ResourceKind::buffer: return planning::check_buffer(resource);
  }
  return fail(ErrorCode::invalid_resource, "is neither an image nor a buffer");
}

}  // namespace weft
