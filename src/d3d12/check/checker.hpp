#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "d3d12/check/trace.hpp"

// Microsoft's documented rules for resource states, queues and aliasing. It shares no logic with the lowering.

namespace weft::d3d12::check {

enum class Rule : std::uint8_t {
  malformed,      ///< A command names a subresource that does not exist, or no resource.
  creation,       ///< A resource's flags, first state or place, or a heap's categories, are not allowed.
  illegal_state,  ///< The bits do not combine, the resource cannot have them, or a transition changes nothing.
  state_before,   ///< A transition starts from another state than the subresource is in.
  missing_state,  ///< An access, a discard or a presentation does not find its state, even by promotion.
  wrong_queue,    ///< The type of queue does not support the state or the command.
  missing_uav_barrier,
  missing_fence,  ///< Two queues touch the same memory, one of them writes, and no fence orders them.
  missing_aliasing_barrier,
  uninitialised,    ///< A placed render or depth target is used before a clear, a discard or a whole copy.
  lost_contents,    ///< What is read was discarded, or given to another resource, since it was written.
  released_in_use,  ///< A resource is released before the host has seen its last use finish.
};

std::string_view to_string(Rule rule);

struct Finding {
  Rule rule{};
  Id resource = 0;
  std::uint32_t pass = 0;  ///< The number of the last `Op::pass` ahead of it, or all ones.
  std::string message{};
};

/// Follows what a device's queues are given. Commands on resources that were never added are passed over: those are
/// the application's. Any thread may call it.
class Checker {
 public:
  struct Options {
    std::uint32_t heap_tier = 2;
    /// Whether it is told of every write, which `Rule::lost_contents` needs.
    bool sees_all_writes = false;
  };

  explicit Checker(const Options& options);
  Checker(const Checker&) = delete;
  Checker(Checker&&) = delete;
  Checker& operator=(const Checker&) = delete;
  Checker& operator=(Checker&&) = delete;
  ~Checker();

  void add(const Heap& heap);
  void add(const Resource& resource);
  void rename(Id resource, std::string_view name);
  /// A heap, a resource or a fence has been released.
  void remove(Id object);

  /// One call of `ExecuteCommandLists`.
  void execute(Queue queue, std::span<const Commands* const> lists);
  void signal(Queue queue, Id fence, std::uint64_t value);
  void wait(Queue queue, Id fence, std::uint64_t value);
  /// The host has seen the fence at this value.
  void reached(Id fence, std::uint64_t value);
  /// The host has waited for all queues, or the device is lost.
  void idle();
  void present(Id resource);

  /// What was found since the last call: at most 64, and one for each rule and resource.
  std::vector<Finding> take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::d3d12::check
