// Bytes from the application's memory to a buffer on the device and back, until they have arrived.

#include <cstring>
#include <numeric>

#include "raw.hpp"

namespace weft::bench {
namespace {

void compare_transfers(Bench& bench, std::size_t bytes) {
  std::vector<std::uint32_t> sent(bytes / 4);
  std::iota(sent.begin(), sent.end(), 1U);
  std::vector<std::uint32_t> by_weft(sent.size());
  std::vector<std::uint32_t> by_hand(sent.size());

  Graph graph = bench.gpu.make_graph();
  const LastingBuffer lasting = bench.gpu.buffer("contents", bytes);
  const auto weft_upload = [&] {
    return run_frame(graph, [&](Frame& frame) {
      Buffer buffer = frame.import(lasting);
      frame.upload("upload", buffer, sent);
    });
  };
  const auto weft_readback = [&] {
    const Stopwatch watch;
    Readback ticket;
    run_frame(graph, [&](Frame& frame) { ticket = frame.readback("readback", frame.import(lasting)); });
    std::memcpy(by_weft.data(), must(ticket.wait()).data(), bytes);
    return Times{.wall = watch.micros()};
  };

  Raw raw(vulkan::handles(bench.gpu));
  const RawBuffer there =
      raw.buffer(bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, Memory::device);
  const RawBuffer up = raw.buffer(bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Memory::upload);
  const RawBuffer down = raw.buffer(bytes, VK_BUFFER_USAGE_TRANSFER_DST_BIT, Memory::readback);
  const VkBufferCopy all{0, 0, bytes};
  const auto raw_upload = [&] {
    return raw.run([&](VkCommandBuffer commands) {
      std::memcpy(up.mapped, sent.data(), bytes);
      raw.vk.CmdCopyBuffer(commands, up.buffer, there.buffer, 1, &all);
      raw.barrier(commands, {}, {});
    });
  };
  const auto raw_readback = [&] {
    const Stopwatch watch;
    const Times times = raw.run([&](VkCommandBuffer commands) {
      raw.vk.CmdCopyBuffer(commands, there.buffer, down.buffer, 1, &all);
      raw.barrier(commands, {}, {VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT});
    });
    std::memcpy(by_hand.data(), down.mapped, bytes);
    return Times{.gpu = times.gpu, .wall = watch.micros()};
  };

  const std::vector<Times> times = bench.race({weft_upload, raw_upload, weft_readback, raw_readback});
  if (by_weft != sent || by_hand != sent) {
    throw std::runtime_error("the bytes that came back are not those that were sent");
  }
  for (const std::size_t way : {0, 2}) {
    const std::string what = fmt::format("{} {} KiB ({:.1f} GB/s)", way == 0 ? "upload" : "read back", bytes >> 10U,
                                         static_cast<double>(bytes) / times[way].wall / 1000);
    bench.row(what, times[way].wall, "by hand", times[way + 1].wall);
    bench.row(what, times[way].wall, "the bus alone", times[way + 1].gpu);
  }
}

}  // namespace

void bench_transfers(Bench& bench) {
  heading("Transfers, until they have arrived");
  compare_transfers(bench, std::size_t{64} << 10U);
  compare_transfers(bench, std::size_t{bench.quick ? 1U : 64U} << 20U);
}

}  // namespace weft::bench
