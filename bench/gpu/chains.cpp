#include "chains.hpp"

#include <cstring>

#include "base/numbers.hpp"

namespace weft::bench {
namespace {

constexpr VkDeviceSize uniform_stride = 256;
constexpr std::uint32_t filter_count = chain_count * chain_length;
constexpr VkImageUsageFlags filtered = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;

float gain(std::uint32_t frame, std::uint32_t filter) { return 1 + static_cast<float>((frame + filter) % 61) / 1024; }

/// Half floats from 0.25 to 0.5.
std::vector<std::uint16_t> source_texels(Extent size) {
  std::vector<std::uint16_t> halves(std::size_t{4} * size.width * size.height);
  for (std::size_t i = 0; i < halves.size(); ++i) {
    halves[i] = static_cast<std::uint16_t>(0x3400 + i * 37 % 1021);
  }
  return halves;
}

ImageDesc image_desc(Extent size) { return {Format::rgba16_float, {size.width, size.height}}; }

VkBufferImageCopy all_of(Extent size) {
  return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {size.width, size.height, 1}};
}

}  // namespace

WeftChains::WeftChains(const Gpu& gpu, Extent size)
    : filter_(gpu.kernel({Shader::spirv(filter_comp())})),
      gather_(gpu.kernel({Shader::spirv(gather_comp())})),
      source_(gpu.image("source", image_desc(size), Usage::sampled | Usage::copy_dst)),
      result_(gpu.image("result", image_desc(size), Usage::storage | Usage::copy_src)) {
  Graph graph = gpu.make_graph();
  run_frame(graph, [&](Frame& frame) {
    Image source = frame.import(source_);
    frame.upload("fill", source, source_texels(size));
  });
}

void WeftChains::declare(Frame& frame, const Variant& variant) const {
  const ImageDesc desc = image_desc(variant.size);
  const Work work{.async = variant.async};
  std::array<Image, chain_count> ends;
  ends.fill(frame.import(source_));
  for (std::uint32_t i = 0; i < filter_count - (variant.shortened ? 1 : 0); ++i) {
    Image& end = ends[i / chain_length];
    Image next = frame.image("filtered", desc);
    frame.dispatch("filter", filter_, {{"source", end}, {"result", overwrite(next)}, {"gain", gain(variant.number, i)}},
                   work);
    end = next;
  }
  Image result = frame.import(result_);
  frame.dispatch("gather", gather_,
                 {{"ends[0]", ends[0]},
                  {"ends[1]", ends[1]},
                  {"ends[2]", ends[2]},
                  {"ends[3]", ends[3]},
                  {"ends[4]", ends[4]},
                  {"ends[5]", ends[5]},
                  {"ends[6]", ends[6]},
                  {"ends[7]", ends[7]},
                  {"ends[8]", ends[8]},
                  {"ends[9]", ends[9]},
                  {"ends[10]", ends[10]},
                  {"ends[11]", ends[11]},
                  {"result", overwrite(result)}},
                 work);
}

std::vector<std::byte> WeftChains::result(Graph& graph) const {
  Readback ticket;
  run_frame(graph, [&](Frame& frame) { ticket = frame.readback("result", frame.import(result_)); });
  const std::span<const std::byte> bytes = must(ticket.wait());
  return {bytes.begin(), bytes.end()};
}

RawProgram filter_program(Raw& raw) {
  return raw.program({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1},
                      {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1},
                      {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}},
                     VK_SHADER_STAGE_COMPUTE_BIT);
}

RawChains::RawChains(Raw& raw, Extent size)
    : raw_(raw),
      size_(size),
      filter_(filter_program(raw)),
      gather_(
          raw.program({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, chain_count}, {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1}},
                      VK_SHADER_STAGE_COMPUTE_BIT)),
      uniforms_(raw.buffer(filter_count * uniform_stride, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, Memory::uniforms)),
      staging_(raw.buffer(packed_bytes(Format::rgba16_float, size),
                          VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, Memory::readback)),
      ends_(raw.images(2, size, filtered | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)) {
  raw.build_kernel(filter_, filter_comp());
  raw.build_kernel(gather_, gather_comp());
  std::ranges::copy(Bytes(source_texels(size)), staging_.mapped);
  raw.run([&](VkCommandBuffer commands) {
    const VkBufferImageCopy region = all_of(size);
    raw.prepare(commands, ends_, VK_IMAGE_LAYOUT_GENERAL);
    raw.vk.CmdCopyBufferToImage(commands, staging_.buffer, ends_[0].image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    raw.barrier(commands, {}, {});
  });
  lasting_objects_ = raw.cleanup.size();
  resize(size);
}

void RawChains::resize(Extent size) {
  raw_.cleanup.keep_first(lasting_objects_);
  between_size_ = size;
  unprepared_ = raw_.images(2 * chain_count, size, filtered);
  raw_.descriptor_pool(filter_count + 1);
  sets_.clear();
  std::vector<VkImageView> ends(chain_count, ends_[0].view);
  for (std::uint32_t i = 0; i < filter_count; ++i) {
    VkImageView& end = ends[i / chain_length];
    VkImageView next = unprepared_[i / chain_length * 2 + i % 2].view;
    sets_.push_back(raw_.set(filter_, {std::exchange(end, next), next}, {uniforms_.buffer, i * uniform_stride, 16}));
  }
  ends.push_back(ends_[1].view);
  sets_.push_back(raw_.set(gather_, ends));
}

void RawChains::set_uniforms(std::uint32_t number) const {
  for (std::uint32_t i = 0; i < filter_count; ++i) {
    const float value = gain(number, i);
    std::memcpy(uniforms_.mapped + i * uniform_stride, &value, sizeof(value));
  }
}

void RawChains::record(VkCommandBuffer commands, Order order) {
  const Functions& vk = raw_.vk;
  const auto barrier = [&] {
    raw_.barrier(commands, {VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
                 {VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                  VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT});
  };
  const auto dispatch = [&](const RawProgram& program, std::uint32_t set, Extent size) {
    vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program.layout, 0, 1, &sets_[set], 0, nullptr);
    vk.CmdDispatch(commands, divide_up(size.width, 8), divide_up(size.height, 8), 1);
  };
  if (!unprepared_.empty()) {
    raw_.prepare(commands, std::exchange(unprepared_, {}), VK_IMAGE_LAYOUT_GENERAL);
  }
  vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, filter_.pipeline);
  for (std::uint32_t i = 0; i < filter_count; ++i) {
    // A chain's first filter waits only for the previous frame.
    if (i == 0 || (order == Order::level && i % chain_count == 0) ||
        (order == Order::declared && i % chain_length != 0)) {
      barrier();
    }
    dispatch(filter_, order == Order::declared ? i : i % chain_count * chain_length + i / chain_count, between_size_);
  }
  if (order != Order::no_barriers) {
    barrier();
  }
  vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, gather_.pipeline);
  dispatch(gather_, filter_count, size_);
}

std::vector<std::byte> RawChains::result() {
  raw_.run([&](VkCommandBuffer commands) {
    const VkBufferImageCopy region = all_of(size_);
    raw_.barrier(commands, {}, {});
    raw_.vk.CmdCopyImageToBuffer(commands, ends_[1].image, VK_IMAGE_LAYOUT_GENERAL, staging_.buffer, 1, &region);
    raw_.barrier(commands, {}, {VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT});
  });
  return {staging_.mapped, staging_.mapped + packed_bytes(Format::rgba16_float, size_)};
}

}  // namespace weft::bench
