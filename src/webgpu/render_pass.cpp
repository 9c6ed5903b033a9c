#include "webgpu/render_pass.hpp"

#include <algorithm>

namespace weft::webgpu {
namespace {

/// Making a bundle costs about as much as sending its commands to a pass, so it waits for commands that have settled.
constexpr std::uint32_t repeats_before_bundle = 2;
/// Writing commands down adds a few percent to a pass, which one that always changes pays once after each rest.
constexpr std::uint32_t longest_rest = 15;
/// No command is longer than the push constants, with their player and their head.
constexpr std::size_t most_words = 2 + max_push_constant_bytes / sizeof(std::uint64_t);

}  // namespace

void RenderPass::rewind(bool submitted) {
  pass_.reset();
  noting_ = false;
  pasts_.resize(submitted ? begun_ : 0);
  begun_ = 0;
}

void RenderPass::begin(WGPURenderPassEncoder pass, const Variant& targets) {
  pass_.reset(pass);
  past_ = begun_ < pasts_.size() ? &pasts_[begun_] : &pasts_.emplace_back();
  ++begun_;
  noting_ = past_->rest == 0;
  if (!noting_) {
    --past_->rest;
    return;
  }
  same_ = past_->targets == targets;
  past_->targets = targets;
  next_ = past_->commands.data();
  limit_ = next_ + (std::max(past_->commands.size(), most_words) - most_words);
}

void RenderPass::grow() {
  std::vector<Word>& commands = past_->commands;
  const auto length = static_cast<std::size_t>(next_ - commands.data());
  commands.resize(2 * (length + most_words));
  next_ = commands.data() + length;
  limit_ = commands.data() + commands.size() - most_words;
}

void RenderPass::end() {
  if (std::exchange(noting_, false)) {
    const auto length = static_cast<std::size_t>(next_ - past_->commands.data());
    if (std::exchange(past_->length, length) != length || !same_) {
      changed();
    } else if (past_->repeats <= longest_rest) {
      ++past_->repeats;
      if (past_->repeats == repeats_before_bundle && length != 0) {
        past_->bundle = make_bundle();
      }
    }
    if (WGPURenderBundle bundle = past_->bundle.get()) {
      wgpuRenderPassEncoderExecuteBundles(pass_.get(), 1, &bundle);
    } else {
      play({.pass = pass_.get()});
    }
  }
  wgpuRenderPassEncoderEnd(pass_.get());
  pass_.reset();
}

void RenderPass::play(Encoder to) const {
  for (const Word* at = past_->commands.data(); at != next_;) {
    at = reinterpret_cast<Player>(static_cast<std::uintptr_t>(*at))(at + 1, to);
  }
}

void RenderPass::give_up() {
  noting_ = false;
  past_->length = 0;
  changed();
  play({.pass = pass_.get()});
}

void RenderPass::changed() {
  Past& before = *past_;
  before.rest = before.repeats > longest_rest ? 0 : before.next_rest;
  before.next_rest = std::min(2 * before.rest + 1, longest_rest);
  before.repeats = 0;
  before.bundle.reset();
}

Owned<WGPURenderBundle> RenderPass::make_bundle() const {
  const Variant& targets = past_->targets;
  std::array<WGPUTextureFormat, limits::color_targets> colors{};
  std::ranges::transform(targets.color, colors.begin(), [](Format format) { return to_webgpu(format); });
  const WGPURenderBundleEncoderDescriptor descriptor{
      .colorFormatCount =
          static_cast<std::size_t>(std::ranges::find(colors, WGPUTextureFormat_Undefined) - colors.begin()),
      .colorFormats = colors.data(),
      .depthStencilFormat = to_webgpu(targets.depth),
      .sampleCount = targets.samples,
      .depthReadOnly = targets.depth_read_only,
      .stencilReadOnly = targets.depth_read_only || !info(targets.depth).stencil};
  const Owned<WGPURenderBundleEncoder> encoder(wgpuDeviceCreateRenderBundleEncoder(device_->handle(), &descriptor));
  play({.bundle = encoder.get()});
  // On a lost device the commands go to the pass instead, whose list reports the loss.
  return Owned<WGPURenderBundle>(device_->confirm_alive() ? wgpuRenderBundleEncoderFinish(encoder.get(), nullptr)
                                                          : nullptr);
}

}  // namespace weft::webgpu
