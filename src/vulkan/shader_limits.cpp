#include "vulkan/shader_limits.hpp"

#include <set>

#include "shader/names.hpp"
#include "shader/reflect.hpp"

namespace weft::vulkan {
namespace {

using shader::Slot;
using shader::SlotKind;
using shader::Stages;

constexpr auto all_stages = static_cast<Stages>(0xFF);

Status check_count(Stages stage, std::uint64_t wanted, std::uint64_t most, std::string_view what) {
  if (wanted <= most) {
    return {};
  }
  return fail(ErrorCode::unsupported, "{} {} {}, and this device allows {}",
              stage == all_stages ? "the shaders have" : fmt::format("the {} shader has", shader::stage_name(stage)),
              wanted, what, most);
}

/// The elements of those slots of some stages that `counts` picks.
template <class Predicate>
std::uint64_t count_elements(const shader::Program& program, Stages stages, Predicate counts) {
  std::uint64_t count = 0;
  for (const Slot& slot : program.slots) {
    count += any(slot.stages, stages) && counts(slot) ? slot.count : 0;
  }
  return count;
}

/// The descriptors of one stage, or of `all_stages`.
Status check_descriptors(const shader::Program& program, Stages stage, const Device& device) {
  const VkPhysicalDeviceLimits& most = device.limits();
  const bool all = stage == all_stages;
  const auto count = [&](SlotKind kind) {
    return count_elements(program, stage, [kind](const Slot& slot) { return slot.kind == kind; });
  };
  const std::uint64_t images = count(SlotKind::sampled_image) + count(SlotKind::combined);
  const std::uint32_t most_images = all ? most.maxDescriptorSetSampledImages : most.maxPerStageDescriptorSampledImages;
  WEFT_TRY(check_count(stage, images, most_images, "sampled images"));
  WEFT_TRY(check_count(stage, count(SlotKind::sampler) + count(SlotKind::combined),
                       all ? most.maxDescriptorSetSamplers : most.maxPerStageDescriptorSamplers, "samplers"));
  WEFT_TRY(check_count(stage, count(SlotKind::storage_image),
                       all ? most.maxDescriptorSetStorageImages : most.maxPerStageDescriptorStorageImages,
                       "storage images"));
  WEFT_TRY(check_count(stage, count(SlotKind::uniform_buffer),
                       all ? most.maxDescriptorSetUniformBuffers : most.maxPerStageDescriptorUniformBuffers,
                       "uniform buffers"));
  WEFT_TRY(check_count(stage, count(SlotKind::storage_buffer),
                       all ? most.maxDescriptorSetStorageBuffers : most.maxPerStageDescriptorStorageBuffers,
                       "storage buffers"));
  // Every stage sees every table.
  const std::uint64_t tables = std::ranges::count(program.slots, SlotKind::table, &Slot::kind);
  const VkPhysicalDeviceVulkan12Properties& late = device.facts().vulkan12;
  return check_count(stage, images + tables * device.info().limits.table_textures,
                     std::max(most_images, all ? late.maxDescriptorSetUpdateAfterBindSampledImages
                                               : late.maxPerStageDescriptorUpdateAfterBindSampledImages),
                     "sampled images, with those of texture tables");
}

/// What a fragment shader writes beside its depth.
Status check_fragment_writes(const shader::Program& program, const VkPhysicalDeviceLimits& limits) {
  std::uint64_t written = count_elements(program, Stages::fragment, [](const Slot& slot) { return slot.writes; });
  std::uint32_t end = 0;
  for (const shader::Location& output : program.outputs) {
    // Several outputs may share a location.
    const std::uint32_t begin = std::max(end, output.location);
    end = std::max(end, output.location + output.locations);
    written += end - begin;
  }
  return check_count(Stages::fragment, written, limits.maxFragmentCombinedOutputResources,
                     "outputs, images and buffers to write");
}

/// The most that a stage may demand.
struct Room {
  std::span<const std::uint32_t> group_size{};  ///< Empty for a stage without work groups.
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t input_components = ~0U;
  std::uint32_t output_components = ~0U;
};

Room room_for(Stages stage, const Facts& facts) {
  const VkPhysicalDeviceLimits& most = facts.properties.limits;
  const VkPhysicalDeviceMeshShaderPropertiesEXT& mesh = facts.mesh;
  switch (stage) {
    case Stages::vertex: return {.output_components = most.maxVertexOutputComponents};
    case Stages::fragment:
      return {.input_components = most.maxFragmentInputComponents,
              .output_components = 4 * most.maxFragmentOutputAttachments};
    case Stages::task:
      return {mesh.maxTaskWorkGroupSize, mesh.maxTaskWorkGroupInvocations, mesh.maxTaskSharedMemorySize};
    case Stages::mesh:
      return {mesh.maxMeshWorkGroupSize, mesh.maxMeshWorkGroupInvocations, mesh.maxMeshSharedMemorySize, 0,
              mesh.maxMeshOutputComponents};
    default:
      return {most.maxComputeWorkGroupSize, most.maxComputeWorkGroupInvocations, most.maxComputeSharedMemorySize};
  }
}

/// The bytes of a mesh shader's outputs by the formula in "Mesh Shader Output". Of what is built in, it counts only the
/// position, so no device needs less.
std::uint64_t output_bytes(const shader::Reflection& mesh, const VkPhysicalDeviceMeshShaderPropertiesEXT& device) {
  constexpr std::uint64_t location_bytes = 16;
  std::set<std::uint32_t> of_vertices;
  std::set<std::uint32_t> of_primitives;
  for (const shader::Varying& output : mesh.outputs) {
    for (std::uint32_t i = 0; output.used && i < output.locations; ++i) {
      (output.per_primitive ? of_primitives : of_vertices).insert(output.location + i);
    }
  }
  const auto padded = [](std::uint32_t count, std::uint32_t granularity) -> std::uint64_t {
    return granularity > 1 ? divide_up(count, granularity) * granularity : count;
  };
  return location_bytes *
         ((of_vertices.size() + 1) * padded(mesh.demands.vertices, device.meshOutputPerVertexGranularity) +
          of_primitives.size() * padded(mesh.demands.primitives, device.meshOutputPerPrimitiveGranularity));
}

/// The memory of a task or a mesh shader.
Status check_mesh_memory(const shader::Module& module, const VkPhysicalDeviceMeshShaderPropertiesEXT& most) {
  WEFT_TRY_SET(const shader::Reflection stage, shader::reflect(module.spirv, module.stage));
  const bool task = module.stage == Stages::task;
  const std::uint64_t payload = stage.payload_bytes;
  WEFT_TRY(check_count(module.stage, payload, most.maxTaskPayloadSize, "bytes of payload"));
  WEFT_TRY(check_count(module.stage, payload + module.demands.shared_bytes,
                       task ? most.maxTaskPayloadAndSharedMemorySize : most.maxMeshPayloadAndSharedMemorySize,
                       "bytes of payload and shared memory"));
  if (task) {
    return {};
  }
  const std::uint64_t outputs = output_bytes(stage, most);
  WEFT_TRY(check_count(module.stage, outputs, most.maxMeshOutputMemorySize, "bytes of outputs"));
  return check_count(module.stage, payload + outputs, most.maxMeshPayloadAndOutputMemorySize,
                     "bytes of payload and outputs");
}

}  // namespace

Status check_demands(const shader::Module& module, const Facts& facts) {
  const shader::Demands& demands = module.demands;
  const Room room = room_for(module.stage, facts);
  const Extent size = demands.group_size;
  if (const auto most = room.group_size;
      !most.empty() && (size.width > most[0] || size.height > most[1] || size.depth > most[2] ||
                        std::uint64_t{size.width} * size.height * size.depth > room.threads)) {
    return fail(ErrorCode::unsupported,
                "a work group of {}x{}x{} is beyond this device's {}x{}x{}, or {} threads in all", size.width,
                size.height, size.depth, most[0], most[1], most[2], room.threads);
  }
  const Stages stage = module.stage;
  WEFT_TRY(check_count(stage, demands.shared_bytes, room.shared_bytes, "bytes of shared memory"));
  WEFT_TRY(check_count(stage, demands.input_locations, room.input_components / 4, "input locations"));
  WEFT_TRY(check_count(stage, demands.output_locations, room.output_components / 4, "output locations"));
  WEFT_TRY(check_count(stage, demands.vertices, facts.mesh.maxMeshOutputVertices, "vertices"));
  WEFT_TRY(check_count(stage, demands.primitives, facts.mesh.maxMeshOutputPrimitives, "primitives"));
  return any(stage, Stages::task | Stages::mesh) ? check_mesh_memory(module, facts.mesh) : Status{};
}

Status check_slot_counts(const shader::Program& program, const Device& device) {
  for (const shader::Module& module : program.modules) {
    WEFT_TRY(check_descriptors(program, module.stage, device));
  }
  WEFT_TRY(check_descriptors(program, all_stages, device));
  WEFT_TRY(check_fragment_writes(program, device.limits()));
  return check_stage_resources(program, 0, device.limits());
}

Status check_stage_resources(const shader::Program& program, std::uint32_t color_targets,
                             const VkPhysicalDeviceLimits& limits) {
  for (const shader::Module& module : program.modules) {
    const std::uint64_t bound = count_elements(program, module.stage, [](const Slot& slot) {
      return slot.kind != SlotKind::sampler && slot.kind != SlotKind::table;
    });
    WEFT_TRY(check_count(module.stage, bound + (module.stage == Stages::fragment ? color_targets : 0),
                         limits.maxPerStageResources, "images and buffers"));
  }
  return {};
}

}  // namespace weft::vulkan
