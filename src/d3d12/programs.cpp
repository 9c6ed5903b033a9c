// Root signatures from reflection, and the groups that fill them.

#include <algorithm>
#include <deque>

#include "d3d12/pipelines.hpp"
#include "rhi/refusals.hpp"

namespace weft::d3d12 {
namespace {

using shader::SlotKind;
using shader::Stages;

class NativeSampler final : public rhi::Sampler {
 public:
  NativeSampler(Device& device, const weft::Sampler& value) : Sampler(device), desc(value) {}

  weft::Sampler desc;
};

D3D12_SHADER_VISIBILITY visibility(Stages stages) {
  if (stages == Stages::vertex) {
    return D3D12_SHADER_VISIBILITY_VERTEX;
  }
  return stages == Stages::fragment ? D3D12_SHADER_VISIBILITY_PIXEL : D3D12_SHADER_VISIBILITY_ALL;
}

bool has_sampler(const shader::Slot& slot) { return slot.kind == SlotKind::sampler || slot.kind == SlotKind::combined; }
bool has_view(const shader::Slot& slot) { return slot.kind != SlotKind::sampler && !slot.dynamic; }

/// Lays out a root signature. What changes most often comes first, where GPUs keep it closest.
class RootBuilder {
 public:
  explicit RootBuilder(NativeProgram& program) : program_(program), source_(*program.source), layout_(program.layout) {}

  Result<Com<ID3D12RootSignature>> build() {
    layout_.compute = !program_.bytecode.compute.empty();
    if (source_.constants.bytes != 0) {
      layout_.constant_words = static_cast<std::uint8_t>(divide_up(source_.constants.bytes, 4));
      add(D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS, source_.constants.stages).Constants = {
          constants_register.number, constants_register.space, layout_.constant_words};
    }
    if (program_.bytecode.system != SystemValues::none) {
      layout_.system = next();
      add(D3D12_ROOT_PARAMETER_TYPE_SRV, layout_.compute ? Stages::compute : Stages::vertex).Descriptor = {
          system_register.number, system_register.space};
    }
    for (std::uint32_t group = 0; group < source_.group_count; ++group) {
      add_dynamic(group);
      layout_.groups[group].views = add_table(group, false);
      layout_.groups[group].samplers = add_table(group, true);
    }
    return create_root_signature(device_of(program_), parameters_,
                                 source_.inputs.empty() ? D3D12_ROOT_SIGNATURE_FLAG_NONE
                                                        : D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT);
  }

 private:
  [[nodiscard]] std::uint8_t next() const { return static_cast<std::uint8_t>(parameters_.size()); }

  D3D12_ROOT_PARAMETER& add(D3D12_ROOT_PARAMETER_TYPE type, Stages stages) {
    return parameters_.emplace_back(
        D3D12_ROOT_PARAMETER{.ParameterType = type, .ShaderVisibility = visibility(stages)});
  }

  void add_dynamic(std::uint32_t group) {
    layout_.groups[group].first_dynamic = next();
    for (std::size_t i = 0; i < source_.slots.size(); ++i) {
      const shader::Slot& slot = source_.slots[i];
      const Register place = program_.bytecode.registers[i];
      for (std::uint32_t element = 0; slot.group == group && slot.dynamic && element < slot.count; ++element) {
        add(D3D12_ROOT_PARAMETER_TYPE_CBV, slot.stages).Descriptor = {place.number + element, place.space};
      }
    }
  }

  std::uint8_t add_table(std::uint32_t group, bool samplers) {
    // In the order of `RegisterKind`.
    static constexpr std::array types{D3D12_DESCRIPTOR_RANGE_TYPE_CBV, D3D12_DESCRIPTOR_RANGE_TYPE_SRV,
                                      D3D12_DESCRIPTOR_RANGE_TYPE_UAV, D3D12_DESCRIPTOR_RANGE_TYPE_SAMPLER};
    std::vector<D3D12_DESCRIPTOR_RANGE>& ranges = tables_.emplace_back();
    Stages stages = Stages::none;
    std::uint32_t offset = 0;
    for (std::size_t i = 0; i < source_.slots.size(); ++i) {
      const shader::Slot& slot = source_.slots[i];
      if (slot.group == group && (samplers ? has_sampler(slot) : has_view(slot))) {
        const Register place = program_.bytecode.registers[i];
        ranges.push_back({types[index_of(samplers ? RegisterKind::sampler : register_kind(slot))],
                          slot.kind == SlotKind::table ? ~0U : slot.count, place.number, place.space, offset});
        offset += slot.count;
        stages |= slot.stages;
      }
    }
    if (ranges.empty()) {
      return no_parameter;
    }
    const std::uint8_t parameter = next();
    add(D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE, stages).DescriptorTable = {count_of(ranges), ranges.data()};
    return parameter;
  }

  NativeProgram& program_;
  const shader::Program& source_;
  RootLayout& layout_;
  std::vector<D3D12_ROOT_PARAMETER> parameters_;
  std::deque<std::vector<D3D12_DESCRIPTOR_RANGE>> tables_;
};

void write_view(Device& device, const shader::Slot& slot, const rhi::Descriptor& descriptor,
                D3D12_CPU_DESCRIPTOR_HANDLE place) {
  const rhi::BufferSpot spot{descriptor.buffer, descriptor.offset};
  device.quirks().meet_described(
      *(spot.buffer != nullptr ? native(*spot.buffer).handle() : native(*descriptor.view).image().handle()));
  if (slot.kind == SlotKind::uniform_buffer) {
    const D3D12_CONSTANT_BUFFER_VIEW_DESC view{
        address_of(spot),
        align_up(static_cast<UINT>(descriptor.bytes), D3D12_CONSTANT_BUFFER_DATA_PLACEMENT_ALIGNMENT)};
    device.native().CreateConstantBufferView(&view, place);
  } else if (slot.kind == SlotKind::storage_buffer) {
    write_raw_view(device, spot, descriptor.bytes, register_kind(slot) == RegisterKind::writable, place);
  } else {
    native(*descriptor.view).write(place);
  }
}

/// What Direct3D asks of a slot beyond what every executor does.
Status check_slot(const NativeProgram& program, const shader::Slot& slot, const rhi::Descriptor& descriptor) {
  if (program.bytecode.picks_compared_mip && slot.comparison && descriptor.view != nullptr &&
      native(*descriptor.view).desc().range.mip_count > 1) {
    return fail(ErrorCode::unsupported,
                "Direct3D 12 cannot choose a level or gradients for a comparison: give slot '{}' one mip, with "
                "weft::mip(n)",
                slot.names[0]);
  }
  if (slot.kind == SlotKind::storage_image && slot.reads) {
    const Format format = native(*descriptor.view).image().desc().shape.format;
    if (!device_of(program).loads_from_storage(format)) {
      return fail(ErrorCode::unsupported, "slot '{}' reads a storage image of {}, which this device can only write",
                  slot.names[0], info(format).name);
    }
  }
  if (slot.kind == SlotKind::storage_buffer && slot.writes && !native(*descriptor.buffer).allows_unordered()) {
    return fail(ErrorCode::invalid_access, "slot '{}' writes a buffer that does not allow unordered access",
                slot.names[0]);
  }
  return {};
}

check::Command access_through(const shader::Slot& slot, const rhi::Descriptor& descriptor) {
  using check::States;
  check::Command access{.op = !slot.writes ? check::Op::read : slot.reads ? check::Op::update : check::Op::write};
  if (descriptor.view != nullptr) {
    access.resource = native(*descriptor.view).image().check_id();
    access.range = native(*descriptor.view).desc().range;
    access.planes =
        info(native(*descriptor.view).image().desc().shape.format).stencil ? check::Planes::depth : check::Planes::all;
  } else {
    access.resource = native(*descriptor.buffer).check_id();
  }
  switch (register_kind(slot)) {
    case RegisterKind::constants: access.state = States::vertex_and_constant_buffer; break;
    case RegisterKind::writable: access.state = States::unordered_access; break;
    default:
      access.state = (any(slot.stages, Stages::fragment) ? States::pixel_shader_resource : States::common) |
                     (slot.stages != Stages::fragment ? States::non_pixel_shader_resource : States::common);
  }
  return access;
}

}  // namespace

Result<Com<ID3D12RootSignature>> create_root_signature(Device& device, std::span<const D3D12_ROOT_PARAMETER> parameters,
                                                       D3D12_ROOT_SIGNATURE_FLAGS flags) {
  WEFT_TRY_SET(const Com<ID3DBlob> blob,
               device.platform().serialize(
                   {.NumParameters = count_of(parameters), .pParameters = parameters.data(), .Flags = flags}));
  return make<ID3D12RootSignature>("CreateRootSignature", [&](auto&&... made) {
    return device.native().CreateRootSignature(0, blob->GetBufferPointer(), blob->GetBufferSize(), made...);
  });
}

Result<std::unique_ptr<rhi::Program>> Device::create_program(const shader::Program& source) {
  WEFT_TRY_SET(Bytecode bytecode, translator_->translate(source));
  auto program = std::make_unique<NativeProgram>(*this, source, std::move(bytecode));
  WEFT_TRY_SET(program->signature, RootBuilder(*program).build());
  program->layout.signature = program->signature.get();
  return program;
}

Result<std::unique_ptr<rhi::Sampler>> Device::create_sampler(const weft::Sampler& desc) {
  return std::make_unique<NativeSampler>(*this, desc);
}

Result<std::unique_ptr<rhi::Group>> Device::create_group(const rhi::Program& program, std::uint32_t index,
                                                         std::span<const rhi::Descriptor> descriptors) {
  const auto& own = static_cast<const NativeProgram&>(program);
  const auto slots = rhi::element_slots(*own.source, index);
  auto group = std::make_unique<NativeGroup>(*this);
  if (const auto views = std::ranges::count_if(slots, [](const shader::Slot* slot) { return has_view(*slot); })) {
    WEFT_TRY_SET(group->views, heaps_.views.allocate(static_cast<std::uint32_t>(views)));
    group->arguments.views = group->views.gpu();
  }
  std::vector<weft::Sampler> samplers;
  std::uint32_t views = 0;
  std::uint32_t dynamic = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const shader::Slot& slot = *slots[i];
    if (has_sampler(slot)) {
      samplers.push_back(static_cast<const NativeSampler&>(*descriptors[i].sampler).desc);
    }
    WEFT_TRY(check_slot(own, slot, descriptors[i]));
    if (has_view(slot)) {
      write_view(*this, slot, descriptors[i], group->views.cpu(views++));
    } else if (slot.dynamic) {
      group->arguments.dynamic[dynamic++] = address_of({descriptors[i].buffer});
    }
    if (checker_ && slot.kind != SlotKind::sampler) {
      group->arguments.accesses.push_back(access_through(slot, descriptors[i]));
    }
  }
  if (!samplers.empty()) {
    WEFT_TRY_SET(group->samplers, sampler_table(samplers));
    group->arguments.samplers = group->samplers->gpu();
  }
  return group;
}

Result<std::unique_ptr<rhi::Table>> Device::create_table() {
  auto table = std::make_unique<NativeGroup>(*this);
  WEFT_TRY_SET(table->views, heaps_.views.allocate(info_.limits.table_textures));
  table->arguments.views = table->views.gpu();
  return table;
}

}  // namespace weft::d3d12
