#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include "base/failure.hpp"
#include "graph/command.hpp"
#include "weft/frame.hpp"

namespace weft::detail {

struct ResourceState;
using Where = std::source_location;

/// The object behind an imported resource in this frame.
struct Import {
  std::uint32_t resource = 0;
  rhi::Resource* object = nullptr;
  ResourceState* state = nullptr;  ///< Null for a swapchain's image.
  WindowState* window = nullptr;
  std::optional<State> entry{};
};

/// One use of a `History`.
struct HistoryUse {
  std::shared_ptr<HistoryState> state;
  /// The previous image and the current one. They become the state's only when the frame is submitted.
  std::array<LastingImage, 2> images;
  std::uint32_t current = 0;  ///< The resource.
  bool kept = false;
};

/// Everything that the user has declared for one frame.
///
/// Declaring checks almost nothing. A handle is stored without this frame's stamp, so one from elsewhere keeps stray
/// bits, misses the plan cache, and is found by the planner; a structure that hits the cache has been checked before.
class Declaration : public PassTables {
 public:
  Declaration() = default;
  Declaration(const Declaration&) = delete;
  Declaration(Declaration&&) = delete;
  Declaration& operator=(const Declaration&) = delete;
  Declaration& operator=(Declaration&&) = delete;
  ~Declaration() { destroy_callbacks(); }

  /// Forgets the last frame.
  void begin(std::uint64_t new_stamp);

  [[nodiscard]] Structure structure() const {
    return {resources.items(),       passes.items(),      uses.items(),
            resource_labels.items(), pass_labels.items(), group_labels.items()};
  }

  /// `name` with text that lasts as long as the frame.
  [[nodiscard]] Name keep(Name name) {
    return name.needs_copy ? Name::lasting({static_cast<const char*>(arena.copy(name.text, name.size)), name.size})
                           : name;
  }

  /// `resources` and `resource_labels` grow together, so one of them tells.
  [[nodiscard]] bool has_room_for_resource() const { return !resource_labels.full(); }
  void reserve_resource() {
    resources.reserve(1);
    resource_labels.reserve(1);
  }
  /// Adds a resource that there is room for, whose name has been kept. Gives the bits of its handle.
  std::uint64_t put_resource(Name name, Where where, const ResourceDecl& decl) {
    const std::uint64_t handle = next_handle_++;
    *resource_labels.take(1) = label(name, where);
    *resources.take(1) = decl;
    return handle;
  }
  [[gnu::noinline]] std::uint64_t add_resource(Name name, Where where, const ResourceDecl& decl);

  /// Fills in a use of the pass being declared that does not write.
  void put_read(UseDecl& decl, const Mention& resource, UseTail tail) {
    decl.version.bits = resource.bits ^ stamp();
    std::memcpy(reinterpret_cast<std::byte*>(&decl) + offsetof(UseDecl, range), &tail, sizeof(tail));
  }
  /// Fills in any use, and advances the handle if it writes.
  void put_use(UseDecl& decl, const Mention& resource, UseTail tail) {
    put_read(decl, resource, tail);
    if (writes(tail.access())) {
      advance(resource, &decl);
    }
  }
  /// The same for the resource and the range of `use`.
  void put_use(UseDecl& decl, const Use& use, Access access, std::uint8_t stages) {
    put_read(decl, use.resource, UseTail(use));
    decl.access = access;
    decl.detail = stages;
    if (writes(access)) {
      advance(use.resource, &decl);
    }
  }
  void add_use(const Mention& resource, Access access, Range range = {}, std::uint8_t detail = 0) {
    put_use(uses.append(), resource, UseTail(range, access, detail));
  }
  void add_use(const Use& use) { put_uses(&uses.append(), {&use, 1}); }

  /// Says what the pass being declared is, and that `command` is its record. `close_pass` ends it.
  void describe_data_pass(PassKind kind, PassFlags flags, const Command* command) {
    PassDecl& pass = *passes.end();
    pass.kind = kind;
    pass.flags = flags | PassFlags::data;
    pass.parts = 1;
    *bodies.take(1) = {nullptr, nullptr, place_of(command)};
  }
  void close_pass() { passes.take(1)->uses_end = uses.size(); }
  /// Both in one. `command` is null only if the frame has failed.
  void end_data_pass(PassKind kind, PassFlags flags, const Command* command) {
    describe_data_pass(kind, flags, command);
    close_pass();
  }

  /// What a record holds beside the push constants of its build.
  struct Contents {
    std::size_t argument_bytes = 0;  ///< A multiple of 8.
    std::size_t clears = 0;
    std::size_t bindings = 0;

    [[nodiscard]] std::size_t tag_bytes() const { return align_up<std::size_t>(bindings, 8); }
    [[nodiscard]] std::size_t bytes() const {
      return sizeof(Command) + argument_bytes + clears * sizeof(StoredClear) + tag_bytes();
    }
  };
  /// Appends a record, which is zeros after its head, for the pass being declared.
  Command& add_command(Command::Kind kind, Contents contents) {
    commands.reserve(contents.bytes());
    return put_command(kind, nullptr, contents);
  }
  /// The same for one that there is room for, as there is for its uniform blocks.
  Command& put_command(Command::Kind kind, const Build* build, Contents contents) {
    const std::size_t arguments_at = sizeof(Command) + (build != nullptr ? build->slots.constant_bytes : 0);
    const std::size_t clears_at = arguments_at + contents.argument_bytes;
    const std::size_t bindings_at = clears_at + contents.clears * sizeof(StoredClear);
    const std::size_t bytes = bindings_at + contents.tag_bytes();
    auto& command = *reinterpret_cast<Command*>(commands.take(bytes));
    command.bytes = static_cast<std::uint32_t>(bytes);
    command.kind = kind;
    command.arguments_at = static_cast<std::uint16_t>(arguments_at);
    command.clears_at = static_cast<std::uint16_t>(clears_at);
    command.bindings_at = static_cast<std::uint16_t>(bindings_at);
    if (build != nullptr) {
      command.build = build;
      command.build_id = build->id;
      if (build->slots.uniform_bytes != 0) {
        command.uniforms = uniforms.size();
        uniforms.take(build->slots.uniform_bytes);
      }
    }
    return command;
  }
  [[nodiscard]] std::size_t place_of(const Command* command) const {
    return reinterpret_cast<std::uintptr_t>(command) - reinterpret_cast<std::uintptr_t>(commands.items().data());
  }
  [[nodiscard]] const Command& command_at(std::size_t place) const {
    return *reinterpret_cast<const Command*>(&commands[place]);
  }

  /// Whether anything has gone wrong; then `error` says what.
  bool failed() {
    if (constant_write_ != nullptr) [[unlikely]] {
      reject_constant();
    }
    return error.has_value();
  }

  /// The resource that a handle of this frame names, or null.
  [[nodiscard]] ResourceDecl* find(std::uint64_t handle) const {
    const Version version{handle ^ stamp()};
    return version.foreign() || version.resource() >= resources.size() ? nullptr : &resources[version.resource()];
  }
  /// The resource that a handle stands for, as far as placeholders are fulfilled. If that leaves its size unknown,
  /// or the handle is not this frame's, the frame fails and the result is null.
  const ResourceDecl* sized(std::uint64_t handle, Where where) {
    const ResourceDecl* resource = find(handle);
    return resource != nullptr && !any(resource->flags, ResourceFlags::placeholder) ? resource : follow(handle, where);
  }
  /// The shape of an image; if the frame fails, that of one texel.
  ImageShape shape_of(std::uint64_t handle, Where where);
  [[nodiscard]] std::string name_of(std::uint64_t handle) const;

  /// The resource that `object` is imported as, or `no_index`.
  [[nodiscard]] std::uint32_t find_import(const rhi::Resource& object) const;
  void add_import(const Import& import);
  /// The handle of the last version of a resource that any pass has made so far.
  std::uint64_t latest(std::uint32_t resource);
  /// Says what a placeholder stands for.
  void fulfil(std::uint32_t placeholder, Version target);

  /// Fails the frame, unless it has failed already. The pass being declared, if any, is named.
  [[gnu::cold]] void reject(Error failure, Where where);
  template <class... Args>
  [[gnu::cold]] void reject(ErrorCode code, Where where, fmt::format_string<Args...> format, Args&&... args) {
    reject(make_error(code, format, std::forward<Args>(args)...), where);
  }
  /// Fails the frame with an error about a resource, whose name the message follows.
  [[gnu::cold]] void reject_resource(std::uint64_t handle, Error failure, Where where);

  void destroy_later(void* callback, void (*destroy)(void*)) { destructors_.append() = {callback, destroy}; }

  Stream<ResourceDecl> resources;

  Stream<Label> resource_labels;

  Stream<Label> group_labels;

  Stream<std::byte> commands;
  Stream<std::byte> uniforms;
  Stream<Import> imports;

  /// These are let go when the frame ends.
  std::vector<std::shared_ptr<WindowState>> windows;
  std::vector<HistoryUse> histories;
  std::vector<std::shared_ptr<ReadbackState>> readbacks;
  /// Whether it can be submitted again: it has nothing that only lasts for one submission.
  bool repeatable = true;
  std::optional<Error> error;

 private:
  struct Destructor {
    void* callback;
    void (*destroy)(void*);
  };

  [[gnu::cold]] void reject_constant();
  const ResourceDecl* follow(std::uint64_t handle, Where where);
  [[nodiscard]] std::size_t import_place(const rhi::Resource& object) const;
  /// Notes that a pass makes this version, and so one of whatever the resource stands for.
  void note_version(std::uint32_t resource, std::uint32_t number);
  void destroy_callbacks();

  std::uint64_t next_handle_ = 0;

  Stream<Destructor> destructors_;
  /// A hash table of indices into `imports`.
  std::vector<std::uint32_t> import_table_;
  /// The last version of each resource, as far as the first `uses_seen_` uses go.
  std::vector<std::uint32_t> latest_;
  std::uint32_t uses_seen_ = 0;
};

/// Whether two arrays of records without padding are equal.
template <class A, class B>
bool same_bytes(const A& a, const B& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(*a.data())) == 0);
}

/// Blames `error` on a pass: names it in the message, and gives its line as the first or the second.
Error in_pass(Error error, const Structure& frame, std::uint32_t pass, Where where);

/// `desc` with nothing left to work out, for an image whose size is absolute.
inline ImageShape shape_from(const ImageDesc& desc) {
  const Extent size{desc.size.width, desc.size.height, desc.size.depth};
  const auto full_chain = [&] {
    return static_cast<std::uint32_t>(std::bit_width(size.width | size.height | size.depth));
  };
  return {size,        desc.mips == all_mips ? full_chain() : desc.mips,
          desc.layers, static_cast<std::uint16_t>(std::min<std::uint32_t>(desc.samples, 0xFFFF)),
          desc.format, size.depth > 1 && desc.kind == ImageKind::flat ? ImageKind::volume : desc.kind};
}

}  // namespace weft::detail
