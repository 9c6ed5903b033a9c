#include "d3d12/device.hpp"

#include <algorithm>
#include <bit>

#include "d3d12/backend.hpp"
#include "d3d12/command_list.hpp"
#include "d3d12/convert.hpp"
#include "d3d12/indirect.hpp"
#include "d3d12/pipelines.hpp"

namespace weft::d3d12 {
namespace {

constexpr std::uint32_t descriptors_in_a_page = 256;

D3D12_FEATURE_DATA_FORMAT_SUPPORT abilities(ID3D12Device& device, DXGI_FORMAT format) {
  D3D12_FEATURE_DATA_FORMAT_SUPPORT data{format};
  return ask(device, D3D12_FEATURE_FORMAT_SUPPORT, data) ? data : D3D12_FEATURE_DATA_FORMAT_SUPPORT{};
}

std::uint32_t sample_counts(ID3D12Device& device, DXGI_FORMAT format) {
  std::uint32_t counts = 1;
  for (std::uint32_t count = 2; count <= D3D12_MAX_MULTISAMPLE_SAMPLE_COUNT; count *= 2) {
    D3D12_FEATURE_DATA_MULTISAMPLE_QUALITY_LEVELS levels{format, count};
    counts |= ask(device, D3D12_FEATURE_MULTISAMPLE_QUALITY_LEVELS, levels) && levels.NumQualityLevels > 0 ? count : 0;
  }
  return counts;
}

FormatSupport find_support(ID3D12Device& device, Format format) {
  const FormatInfo& texel = info(format);
  const D3D12_FORMAT_SUPPORT1 own = abilities(device, native_format(format)).Support1;
  const D3D12_FORMAT_SUPPORT1 seen = texel.depth ? abilities(device, shader_format(format)).Support1 : own;
  const auto when = [](bool condition, Usage usage) { return condition ? usage : Usage::none; };
  FormatSupport support{.usage = when((own & D3D12_FORMAT_SUPPORT1_IA_VERTEX_BUFFER) != 0, Usage::vertex)};
  if ((own & D3D12_FORMAT_SUPPORT1_TEXTURE2D) == 0 || texel.block_bytes == 12) {
    return support;
  }
  support.usage |= Usage::copy_src | Usage::copy_dst |
                   when((seen & D3D12_FORMAT_SUPPORT1_SHADER_LOAD) != 0, Usage::sampled) |
                   when((own & D3D12_FORMAT_SUPPORT1_TYPED_UNORDERED_ACCESS_VIEW) != 0 && !texel.depth && !texel.srgb,
                        Usage::storage) |
                   when((own & D3D12_FORMAT_SUPPORT1_RENDER_TARGET) != 0, Usage::color) |
                   when((own & D3D12_FORMAT_SUPPORT1_DEPTH_STENCIL) != 0, Usage::depth);
  support.filterable = (seen & D3D12_FORMAT_SUPPORT1_SHADER_SAMPLE) != 0 && texel.scalar == Scalar::floating;
  support.blendable = (own & D3D12_FORMAT_SUPPORT1_BLENDABLE) != 0;
  support.samples = any(support.usage, Usage::color | Usage::depth) ? sample_counts(device, native_format(format)) : 0;
  return support;
}

}  // namespace

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options) {
  auto device = std::make_unique<Device>(options);
  WEFT_TRY(device->open(options));
  return device;
}

Device::Device(const GpuOptions& options) : rhi::Device(options) {}

Device::~Device() {
  if (indirect_) {
    static_cast<void>(wait_idle());
  }
}

Status Device::open(const GpuOptions& options, const Handles& adopted) {
  WEFT_TRY_SET(platform_, adopted.device != nullptr ? Platform::adopt(*adopted.device, options, *this)
                                                    : Platform::create(options, *this));
  native_ = &platform_->device();
  translator_.emplace(platform_->compiler(), options);
  WEFT_TRY(open_queues(adopted));
  describe(options);
  WEFT_TRY(create_heaps());
  if (options.validate) {
    checker_ = std::make_unique<check::Checker>(check::Checker::Options{.heap_tier = heap_tier_});
  }
  WEFT_TRY_SET(indirect_, IndirectCalls::create(*this));
  return {};
}

Status Device::open_queues(const Handles& adopted) {
  const std::array given{adopted.graphics, adopted.compute, adopted.transfer};
  for (unsigned i = 0; i < queue_count; ++i) {
    OwnQueue& queue = queues_[i];
    if (adopted.device == nullptr) {
      const D3D12_COMMAND_QUEUE_DESC desc{list_types[i]};
      WEFT_TRY_SET(queue.handle, make<ID3D12CommandQueue>("CreateCommandQueue", [&](auto&&... made) {
                     return native_->CreateCommandQueue(&desc, made...);
                   }));
    } else if (given[i] != nullptr && given[i]->GetDesc().Type == list_types[i]) {
      queue.handle = share(*given[i]);
    } else if (given[i] != nullptr || i == index_of(Queue::graphics)) {
      return fail(ErrorCode::invalid_call, "the {} queue is null, or of another type",
                  to_string(static_cast<Queue>(i)));
    }
    WEFT_TRY_SET(queue.progress, create_fence(*native_));
  }
  return {};
}

Status Device::create_heaps() {
  WEFT_TRY(heaps_.views.create(*native_, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, Quirks::view_descriptors, true));
  WEFT_TRY(heaps_.samplers.create(*native_, D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER,
                                  D3D12_MAX_SHADER_VISIBLE_SAMPLER_HEAP_SIZE, true));
  WEFT_TRY(heaps_.color_targets.create(*native_, D3D12_DESCRIPTOR_HEAP_TYPE_RTV, descriptors_in_a_page, false));
  WEFT_TRY(heaps_.depth_targets.create(*native_, D3D12_DESCRIPTOR_HEAP_TYPE_DSV, descriptors_in_a_page, false));
  return heaps_.cleared_views.create(*native_, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, descriptors_in_a_page, false);
}

void Device::describe(const GpuOptions& options) {
  D3D12_FEATURE_DATA_D3D12_OPTIONS tiers{};
  D3D12_FEATURE_DATA_D3D12_OPTIONS3 more{};
  ask(*native_, D3D12_FEATURE_D3D12_OPTIONS, tiers);
  ask(*native_, D3D12_FEATURE_D3D12_OPTIONS3, more);
  heap_tier_ = tiers.ResourceHeapTier >= D3D12_RESOURCE_HEAP_TIER_2 ? 2 : 1;
  times_copies_ = more.CopyQueueTimestampQueriesSupported != 0;
  const bool tables = tiers.ResourceBindingTier >= D3D12_RESOURCE_BINDING_TIER_2;
  constexpr std::uint32_t most_groups = D3D12_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION;
  const Adapter& adapter = platform_->adapter();
  info_ = {.backend = "d3d12",
           .name = adapter.name,
           .driver = adapter.driver,
           .software = adapter.software,
           .features = {.wireframe = true,
                        .depth_clamp = true,
                        .indirect_count = true,
                        .texture_tables = tables,
                        .layered_targets = true,
                        .timestamps = true,
                        .compute_queue = queue(Queue::compute) != nullptr,
                        .transfer_queue = queue(Queue::transfer) != nullptr,
                        .parallel_recording = true,
                        .command_reuse = true},
           .limits = {.push_constant_bytes = most_constant_bytes,
                      .uniform_bytes = D3D12_REQ_CONSTANT_BUFFER_ELEMENT_COUNT * 16,
                      .storage_bytes = most_viewed_bytes,
                      .image_size = D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION,
                      .color_targets = D3D12_SIMULTANEOUS_RENDER_TARGET_COUNT,
                      .table_textures = tables ? Quirks::table_textures : 0,
                      .groups = {most_groups, most_groups, most_groups},
                      .row_alignment = D3D12_TEXTURE_DATA_PITCH_ALIGNMENT}};
  traits_ = {.binding_alignment = D3D12_CONSTANT_BUFFER_DATA_PLACEMENT_ALIGNMENT,
             .debug_names = options.debug_names.value_or(options.validate),
             .batch_edges = true,
             .writes_buffers_alone = true,
             .shader_target = 10,
             .cache_key = "d3d12"};
  for (unsigned i = 1; i < format_count; ++i) {
    support_[i] = find_support(*native_, static_cast<Format>(i));
  }
}

bool Device::loads_from_storage(Format format) const {
  return (abilities(*native_, native_format(format)).Support2 & D3D12_FORMAT_SUPPORT2_UAV_TYPED_LOAD) != 0;
}

void Device::pass_messages() {
  if (!checker_) {
    return;
  }
  platform_->pass_messages();
  for (const check::Finding& finding : checker_->take()) {
    if (checking_) {
      log_validation(Severity::error, fmt::format("{}: {}", to_string(finding.rule), finding.message));
    }
  }
}

Result<std::shared_ptr<const DescriptorHeap::Run>> Device::sampler_table(std::span<const weft::Sampler> samplers) {
  std::vector<std::uint64_t> key;
  for (const weft::Sampler& sampler : samplers) {
    key.push_back(std::bit_cast<std::uint64_t>(sampler));
  }
  const std::lock_guard lock(mutex_);
  if (const auto known = sampler_tables_.find(key); known != sampler_tables_.end()) {
    if (auto table = known->second.lock()) {
      return table;
    }
  }
  std::erase_if(sampler_tables_, [](const auto& entry) { return entry.second.expired(); });
  WEFT_TRY_SET(DescriptorHeap::Run run, heaps_.samplers.allocate(count_of(samplers)));
  for (std::uint32_t i = 0; i < samplers.size(); ++i) {
    const D3D12_SAMPLER_DESC desc = native_sampler(samplers[i]);
    native_->CreateSampler(&desc, run.cpu(i));
  }
  auto table = std::make_shared<const DescriptorHeap::Run>(std::move(run));
  sampler_tables_[std::move(key)] = table;
  return table;
}

std::unique_ptr<CommandList> Device::take_wrapper(Queue queue) {
  const std::lock_guard lock(mutex_);
  const auto idle = std::ranges::find_if(wrappers_, [&](const KeptWrapper& kept) {
    return kept.list->queue() == queue && (!kept.fence || kept.fence->GetCompletedValue() >= kept.value);
  });
  if (idle == wrappers_.end()) {
    return std::make_unique<CommandList>(*this, queue);
  }
  std::unique_ptr<CommandList> list = std::move(idle->list);
  wrappers_.erase(idle);
  return list;
}

void Device::keep_wrapper(std::unique_ptr<CommandList> list, FenceValue until) {
  const std::lock_guard lock(mutex_);
  wrappers_.push_back({std::move(list), until.fence != nullptr ? share(*until.fence) : nullptr, until.value});
}

void Device::set_name(const rhi::Object& object, std::string_view name) {
  // `WKPDID_D3DDebugObjectName`, which takes narrow text and saves linking to dxguid.
  static constexpr GUID debug_name{0x429b8c22, 0x9188, 0x4b0c, {0x87, 0x42, 0xac, 0xb0, 0xbf, 0x85, 0xc2, 0x00}};
  const auto* backing = dynamic_cast<const Backing*>(&object);
  ID3D12Object* named = backing != nullptr ? static_cast<ID3D12Object*>(backing->handle())
                                           : static_cast<const NativePipeline&>(object).state.get();
  named->SetPrivateData(debug_name, count_of(name), name.data());
  if (checker_ && backing != nullptr) {
    checker_->rename(object.id(), name);
  }
}

#ifndef _WIN32
Result<std::unique_ptr<rhi::Surface>> Device::create_surface(const weft::Surface& /*window*/) {
  return fail(ErrorCode::unsupported, "Direct3D 12 has windows only on Windows, through DXGI");
}
#endif

}  // namespace weft::d3d12
