#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <tuple>
#include <vector>

#include "webgpu/commands.hpp"
#include "webgpu/device.hpp"

namespace weft::webgpu {

/// The render passes of one command list, one at a time.
///
/// WebGPU checks a bundle's commands once, and a pass's in every frame, which is most of what a draw costs. So a pass's
/// commands are written down and compared with those of the same pass in the list's earlier recordings, and ones that
/// keep coming back run as a bundle. A pass whose commands change is looked at ever more seldom.
class RenderPass {
 public:
  explicit RenderPass(const Device& device) : device_(&device) {}

  /// Drops an open pass, and counts passes from the first again. Unless the last recording was `submitted`, nothing is
  /// kept of it: wgpu-native aborts on an invalid bundle, so only commands that it has taken once may become one.
  void rewind(bool submitted);

  void begin(WGPURenderPassEncoder pass, const Variant& targets);
  void end();
  explicit operator bool() const { return pass_ != nullptr; }

  /// One of `command`'s. Its data is a multiple of four bytes.
  template <class Command>
  [[gnu::always_inline]] void record(const Command& command, const void* data = nullptr) {
    if (!noting_) {
      command.send(pass_.get(), data);
    } else if (next_ < limit_) [[likely]] {
      note(command, static_cast<const std::byte*>(data));
    } else {
      grow_and_note(command, data);
    }
  }

  /// The pass, with every command so far, for one that no bundle can hold.
  WGPURenderPassEncoder direct() {
    if (noting_) {
      give_up();
    }
    return pass_.get();
  }

 private:
  using Word = std::uint64_t;

  /// One of the two is set.
  struct Encoder {
    WGPURenderPassEncoder pass = nullptr;
    WGPURenderBundleEncoder bundle = nullptr;
  };

  /// Stands before each noted command. It sends the command, and gives what follows it.
  using Player = const Word* (*)(const Word* command, Encoder to);

  /// What is known of a pass from earlier recordings.
  struct Past {
    Variant targets;
    std::vector<Word> commands;  ///< With room behind them.
    std::size_t length = 0;
    Owned<WGPURenderBundle> bundle;
    std::uint32_t repeats = 0;  ///< How often these commands have come back.
    std::uint32_t rest = 0;     ///< Recordings to let go by.
    std::uint32_t next_rest = 0;
  };

  template <class Command>
  using Words = std::array<Word, sizeof(Command) / sizeof(Word)>;

  template <class Command>
  static const Word* play_one(const Word* at, Encoder to) {
    Words<Command> words;
    std::memcpy(words.data(), at, sizeof(words));
    const auto command = std::bit_cast<Command>(words);
    at += words.size();
    to.pass != nullptr ? command.send(to.pass, at) : command.send(to.bundle, at);
    return at + divide_up<std::size_t>(command::data_bytes(command), sizeof(Word));
  }

  /// Writes a command over what the pass had there before, and sees whether that was the same.
  template <class Command>
  [[gnu::always_inline]] void note(const Command& command, const std::byte* data) {
    static_assert(std::has_unique_object_representations_v<Command>, "commands are compared as bytes");
    Word* at = next_;
    const auto put = [&](Word word) {
      if (*at != word) [[unlikely]] {
        *at = word;
        same_ = false;
      }
      ++at;
    };
    put(reinterpret_cast<std::uintptr_t>(Player{play_one<Command>}));
    std::apply([&](auto... words) { (put(words), ...); }, std::bit_cast<Words<Command>>(command));
    std::size_t left = command::data_bytes(command);
    for (Word word = 0; left >= sizeof(word); left -= sizeof(word), data += sizeof(word)) {
      std::memcpy(&word, data, sizeof(word));
      put(word);
    }
    if (Word word = 0; left != 0) {
      std::memcpy(&word, data, sizeof(std::uint32_t));
      put(word);
    }
    next_ = at;
  }

  template <class Command>
  [[gnu::noinline]] void grow_and_note(Command command, const void* data) {
    grow();
    note(command, static_cast<const std::byte*>(data));
  }

  void grow();
  void play(Encoder to) const;
  void give_up();
  void changed();
  [[nodiscard]] Owned<WGPURenderBundle> make_bundle() const;

  const Device* device_;
  Owned<WGPURenderPassEncoder> pass_;
  bool noting_ = false;
  bool same_ = false;  ///< So far, the pass is as it was.
  Past* past_ = nullptr;
  Word* next_ = nullptr;
  Word* limit_ = nullptr;  ///< Any command that starts before this fits.
  std::vector<Past> pasts_;
  std::size_t begun_ = 0;
};

}  // namespace weft::webgpu
