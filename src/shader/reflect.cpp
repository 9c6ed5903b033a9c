#include "shader/reflect.hpp"

#include <algorithm>
#include <spirv_cross/spirv_cross.hpp>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/names.hpp"
#include "shader/usage.hpp"

namespace weft::shader {
namespace {

using spirv_cross::SPIRType;

/// More than any device has.
constexpr std::uint32_t max_locations = 256;

constexpr std::pair<spv::ImageFormat, Format> storage_formats[] = {
    {spv::ImageFormatUnknown, Format::undefined},
    {spv::ImageFormatR8, Format::r8_unorm},
    {spv::ImageFormatR8Snorm, Format::r8_snorm},
    {spv::ImageFormatR8ui, Format::r8_uint},
    {spv::ImageFormatR8i, Format::r8_sint},
    {spv::ImageFormatRg8, Format::rg8_unorm},
    {spv::ImageFormatRg8Snorm, Format::rg8_snorm},
    {spv::ImageFormatRg8ui, Format::rg8_uint},
    {spv::ImageFormatRg8i, Format::rg8_sint},
    {spv::ImageFormatRgba8, Format::rgba8_unorm},
    {spv::ImageFormatRgba8Snorm, Format::rgba8_snorm},
    {spv::ImageFormatRgba8ui, Format::rgba8_uint},
    {spv::ImageFormatRgba8i, Format::rgba8_sint},
    {spv::ImageFormatR16, Format::r16_unorm},
    {spv::ImageFormatR16Snorm, Format::r16_snorm},
    {spv::ImageFormatR16ui, Format::r16_uint},
    {spv::ImageFormatR16i, Format::r16_sint},
    {spv::ImageFormatR16f, Format::r16_float},
    {spv::ImageFormatRg16, Format::rg16_unorm},
    {spv::ImageFormatRg16Snorm, Format::rg16_snorm},
    {spv::ImageFormatRg16ui, Format::rg16_uint},
    {spv::ImageFormatRg16i, Format::rg16_sint},
    {spv::ImageFormatRg16f, Format::rg16_float},
    {spv::ImageFormatRgba16, Format::rgba16_unorm},
    {spv::ImageFormatRgba16Snorm, Format::rgba16_snorm},
    {spv::ImageFormatRgba16ui, Format::rgba16_uint},
    {spv::ImageFormatRgba16i, Format::rgba16_sint},
    {spv::ImageFormatRgba16f, Format::rgba16_float},
    {spv::ImageFormatR32ui, Format::r32_uint},
    {spv::ImageFormatR32i, Format::r32_sint},
    {spv::ImageFormatR32f, Format::r32_float},
    {spv::ImageFormatRg32ui, Format::rg32_uint},
    {spv::ImageFormatRg32i, Format::rg32_sint},
    {spv::ImageFormatRg32f, Format::rg32_float},
    {spv::ImageFormatRgba32ui, Format::rgba32_uint},
    {spv::ImageFormatRgba32i, Format::rgba32_sint},
    {spv::ImageFormatRgba32f, Format::rgba32_float},
    {spv::ImageFormatRgb10A2, Format::rgb10a2_unorm},
    {spv::ImageFormatR11fG11fB10f, Format::rg11b10_float},
};

Scalar scalar_of(const SPIRType& type) {
  switch (type.basetype) {
    case SPIRType::Half:
    case SPIRType::Float:
    case SPIRType::Double: return Scalar::floating;
    case SPIRType::SByte:
    case SPIRType::Short:
    case SPIRType::Int:
    case SPIRType::Int64: return Scalar::signed_integer;
    default: return Scalar::unsigned_integer;
  }
}

class Reflector {
 public:
  Reflector(std::span<const std::uint32_t> spirv, Reflection& result)
      : cross_(spirv.data(), spirv.size()), binary_(result.binary), uses_(find_uses(binary_)), result_(result) {}

  Status run() {
    const Instruction& entry = result_.binary.entry();
    result_.entry = entry.text(2);
    const auto size = [&](std::uint32_t axis) {
      return std::max(cross_.get_execution_mode_argument(spv::ExecutionModeLocalSize, axis), 1U);
    };
    result_.demands = {.group_size = {size(0), size(1), size(2)},
                       .vertices = cross_.get_execution_mode_argument(spv::ExecutionModeOutputVertices),
                       .primitives = cross_.get_execution_mode_argument(spv::ExecutionModeOutputPrimitivesEXT)};
    for (const Instruction& global : binary_.globals()) {
      if (!uses_.contains(global.result)) {
        continue;
      }
      if (is_slot(global)) {
        WEFT_TRY(add_slot(global));
      } else if (storage_of(global) == spv::StorageClassWorkgroup) {
        result_.demands.shared_bytes += packed_size(cross_.get_type(binary_.definition(global.type).operands[1]));
      } else if (storage_of(global) == spv::StorageClassTaskPayloadWorkgroupEXT) {
        result_.payload_bytes += packed_size(cross_.get_type(binary_.definition(global.type).operands[1]));
      }
    }
    for (const Id id : std::span(entry.operands).subspan(interface_start(entry))) {
      WEFT_TRY(add_varying(binary_.definition(id)));
    }
    return {};
  }

 private:
  /// The length of a type's array in one dimension; 0 if it has no size.
  [[nodiscard]] std::uint32_t length(const SPIRType& type, std::size_t dimension) const {
    return type.array_size_literal[dimension] ? type.array[dimension]
                                              : binary_.constant(type.array[dimension]).value_or(0);
  }

  /// The bytes of a value without padding, or 4 GiB if it has more.
  [[nodiscard]] std::uint64_t packed_size(const SPIRType& type) const {
    std::uint64_t bytes = 0;
    if (!type.array.empty()) {
      bytes = length(type, type.array.size() - 1) * packed_size(cross_.get_type(type.parent_type));
    } else if (type.basetype == SPIRType::Struct) {
      for (const Id member : type.member_types) {
        bytes += packed_size(cross_.get_type(member));
      }
    } else {
      bytes = std::uint64_t{type.basetype == SPIRType::Boolean ? 4 : type.width / 8} * type.vecsize * type.columns;
    }
    return std::min(bytes, std::uint64_t{1} << 32U);
  }

  Status add_slot(const Instruction& variable) {
    const Id id = variable.result;
    const SPIRType& type = cross_.get_type_from_variable(id);
    const VariableUse& use = uses_.at(id);
    StageSlot found{.variable = id, .push_constants = storage_of(variable) == spv::StorageClassPushConstant};
    Slot& slot = found.slot;
    slot.names = source_names(binary_, variable);
    found.named = !slot.names.empty();
    add_name(slot.names, place_name(binary_, variable));
    slot.group = cross_.get_decoration(id, spv::DecorationDescriptorSet);
    slot.binding = cross_.get_decoration(id, spv::DecorationBinding);
    slot.stages = result_.stage;
    slot.comparison = any(use.touch, Touch::compared);
    slot.filtered = any(use.touch, Touch::filtered);

    if (type.basetype == SPIRType::Struct) {
      describe_block(slot, variable, use);
    } else if (type.basetype == SPIRType::Sampler) {
      slot.kind = SlotKind::sampler;
    } else {
      WEFT_TRY(describe_image(slot, type));
    }
    if (slot.kind == SlotKind::storage_buffer || slot.kind == SlotKind::storage_image) {
      describe_access(slot, variable, use.touch);
    }
    WEFT_TRY(describe_array(slot, type));
    result_.slots.push_back(std::move(found));
    return {};
  }

  void describe_block(Slot& slot, const Instruction& variable, const VariableUse& use) const {
    const SPIRType& block = cross_.get_type(binary_.element_type(variable).result);
    const bool storage = is_storage_buffer(binary_, variable);
    slot.kind = storage ? SlotKind::storage_buffer : SlotKind::uniform_buffer;
    for (std::uint32_t i = 0; i < block.member_types.size(); ++i) {
      const SPIRType& type = cross_.get_type(block.member_types[i]);
      const Member member{.name = binary_.member_name(block.self, i),
                          .offset = cross_.type_struct_member_offset(block, i),
                          .bytes = static_cast<std::uint32_t>(cross_.get_declared_struct_member_size(block, i)),
                          .numeric = type.basetype != SPIRType::Struct && type.width >= 32,
                          .scalar = scalar_of(type),
                          .used = use.whole || use.members.contains(i)};
      slot.bytes = std::max(slot.bytes, align_up(member.offset + member.bytes, 4));
      slot.unsized = member.bytes == 0;
      if (!storage) {
        slot.members.push_back(member);
      }
    }
  }

  Status describe_image(Slot& slot, const SPIRType& type) const {
    const auto& image = type.image;
    const bool is_image = type.basetype == SPIRType::Image || type.basetype == SPIRType::SampledImage;
    if (!is_image || (image.dim != spv::Dim2D && image.dim != spv::Dim3D && image.dim != spv::DimCube)) {
      return fail(ErrorCode::unsupported,
                  "'{}' cannot be bound: it is not a buffer, a sampler or a 2D, 3D or cube image", slot.names[0]);
    }
    slot.kind = type.basetype == SPIRType::SampledImage ? SlotKind::combined
                : image.sampled == 2                    ? SlotKind::storage_image
                                                        : SlotKind::sampled_image;
    slot.view = image.dim == spv::Dim3D     ? ViewKind::volume
                : image.dim == spv::DimCube ? (image.arrayed ? ViewKind::cube_array : ViewKind::cube)
                                            : (image.arrayed ? ViewKind::flat_array : ViewKind::flat);
    slot.scalar = scalar_of(cross_.get_type(image.type));
    slot.multisampled = image.ms;
    if (slot.kind == SlotKind::storage_image) {
      slot.storage_format = storage_format(image.format);
      if (slot.storage_format == Format::undefined && image.format != spv::ImageFormatUnknown) {
        return fail(ErrorCode::unsupported, "'{}' has a storage format that no image can have", slot.names[0]);
      }
    }
    return {};
  }

  void describe_access(Slot& slot, const Instruction& variable, Touch touch) const {
    const spirv_cross::Bitset flags = slot.kind == SlotKind::storage_buffer
                                          ? cross_.get_buffer_block_flags(variable.result)
                                          : cross_.get_decoration_bitset(variable.result);
    slot.writes = any(touch, Touch::written) && !flags.get(spv::DecorationNonWritable);
    slot.reads = any(touch, Touch::read) && !flags.get(spv::DecorationNonReadable);
    if (!slot.reads && !slot.writes) {
      // Only its size is asked for, so the declaration decides.
      slot.writes = flags.get(spv::DecorationNonReadable) && !flags.get(spv::DecorationNonWritable);
      slot.reads = !slot.writes;
    }
  }

  Status describe_array(Slot& slot, const SPIRType& type) const {
    if (type.array.empty()) {
      return {};
    }
    slot.count = length(type, 0);
    const bool fits_table = slot.kind == SlotKind::sampled_image && slot.view == ViewKind::flat && !slot.multisampled &&
                            slot.scalar == Scalar::floating;
    if (type.array.size() > 1 || (slot.count == 0 && !fits_table)) {
      return fail(ErrorCode::unsupported,
                  "the array '{}' must have one dimension and a size; only one of texture2D may go without a size",
                  slot.names[0]);
    }
    if (slot.count == 0) {
      slot.kind = SlotKind::table;
      slot.count = 1;
    }
    return {};
  }

  Status add_varying(const Instruction& variable) {
    const Id id = variable.result;
    const bool input = storage_of(variable) == spv::StorageClassInput;
    if ((!input && storage_of(variable) != spv::StorageClassOutput) ||
        cross_.has_decoration(id, spv::DecorationBuiltIn) ||
        cross_.has_member_decoration(binary_.element_type(variable).result, 0, spv::DecorationBuiltIn)) {
      return {};
    }
    const std::string name = varying_name(binary_, variable);
    const std::size_t colon = name.find(':');
    Varying varying{.variable = id,
                    .name = name.substr(0, colon),
                    .semantic = colon != std::string::npos ? name.substr(colon + 1) : "",
                    .location = cross_.get_decoration(id, spv::DecorationLocation),
                    .used = uses_.contains(id),
                    .per_primitive = binary_.decoration(id, spv::DecorationPerPrimitiveEXT) ||
                                     binary_.member_decoration(binary_.element_type(variable).result, 0,
                                                               spv::DecorationPerPrimitiveEXT)};
    const SPIRType* type = &cross_.get_type(binary_.definition(variable.type).operands[1]);
    // These have an element for each vertex or primitive.
    if ((result_.stage == Stages::mesh && !input) || cross_.has_decoration(id, spv::DecorationPerVertexKHR)) {
      type = &cross_.get_type(type->parent_type);
    }
    std::uint32_t next = 0;
    add_cells(varying, *type, cross_.get_decoration(id, spv::DecorationComponent), next);
    if (varying.locations > max_locations) {
      return fail(ErrorCode::limit_exceeded, "'{}' takes more than {} locations", varying.name, max_locations);
    }
    if (!varying.cells.empty()) {
      (input ? result_.inputs : result_.outputs).push_back(std::move(varying));
    }
    return {};
  }

  void add_cells(Varying& varying, const SPIRType& type, std::uint32_t component, std::uint32_t& next) const {
    if (!type.array.empty()) {
      for (std::uint32_t i = 0; i < length(type, type.array.size() - 1) && next <= max_locations; ++i) {
        add_cells(varying, cross_.get_type(type.parent_type), component, next);
      }
    } else if (type.basetype == SPIRType::Struct) {
      for (std::uint32_t i = 0; i < type.member_types.size(); ++i) {
        if (const auto location = binary_.member_decoration(type.self, i, spv::DecorationLocation)) {
          next = *location - std::min(*location, varying.location);
        }
        add_cells(varying, cross_.get_type(type.member_types[i]),
                  cross_.get_member_decoration(type.self, i, spv::DecorationComponent), next);
      }
    } else {
      for (std::uint32_t column = 0; column < type.columns; ++column) {
        varying.cells.push_back({next, component, type.vecsize, type.width, scalar_of(type)});
        next += divide_up(type.vecsize * type.width, 128);
        varying.locations = std::max(varying.locations, next);
      }
    }
  }

  spirv_cross::Compiler cross_;
  const Binary& binary_;
  std::unordered_map<Id, VariableUse> uses_;
  Reflection& result_;
};

}  // namespace

spv::ImageFormat image_format(Format format) {
  const auto* found = std::ranges::find(storage_formats, format, &std::pair<spv::ImageFormat, Format>::second);
  return found != std::end(storage_formats) ? found->first : spv::ImageFormatUnknown;
}

Format storage_format(std::uint32_t image_format) {
  const auto* found =
      std::ranges::find_if(storage_formats, [&](const auto& each) { return index_of(each.first) == image_format; });
  return found != std::end(storage_formats) ? found->second : Format::undefined;
}

Result<Reflection> reflect(std::span<const std::uint32_t> spirv, Stages stage) {
  Reflection result{.stage = stage};
  WEFT_TRY_SET(result.binary, Binary::parse(spirv));
  try {
    WEFT_TRY(Reflector(spirv, result).run());
  } catch (const spirv_cross::CompilerError& error) {
    return fail(ErrorCode::invalid_spirv, "the SPIR-V cannot be reflected: {}", error.what());
  }
  return result;
}

}  // namespace weft::shader
