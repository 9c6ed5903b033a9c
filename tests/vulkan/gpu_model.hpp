#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

// Vulkan's rules on lifetimes, for a GPU that is as far behind as it can be: work runs only when the host waits for it.
// A destroyed object's handle value goes to the next object of its kind.

namespace weft::test {

struct Object;
struct Work;
using ObjectPtr = std::shared_ptr<Object>;
using WorkPtr = std::shared_ptr<Work>;

/// An object as it was when something came to depend on it.
struct Reference {
  ObjectPtr object;
  std::uint64_t version = 0;
};

/// Bytes of a buffer that the GPU reads.
struct Read {
  ObjectPtr buffer;
  VkDeviceSize offset = 0;
  VkDeviceSize bytes = 0;
  bool dynamic = false;  ///< A bind adds to its offset.
};

struct Object {
  std::string kind;
  std::uint64_t handle = 0;
  std::uint64_t version = 0;  ///< It rises when the object is reset, written or destroyed.
  std::uint32_t busy = 0;     ///< How much unfinished work needs it.
  std::vector<Reference> needs;
  std::vector<ObjectPtr> children;  ///< They go when it does.
  std::vector<Read> reads;          ///< Of a descriptor set or a command buffer.

  std::vector<std::byte> bytes;                          ///< Of memory, once it is mapped.
  VkDeviceSize number = 0;                               ///< Memory's size, a buffer's offset, a timeline's value.
  std::vector<VkDescriptorUpdateTemplateEntry> entries;  ///< Of a template.

  bool outdated = false;  ///< Of a swapchain.

  bool timeline = false;
  std::map<std::uint64_t, WorkPtr> signals;  ///< Of a timeline, by value.
  WorkPtr signal;                            ///< Of a fence; or of a binary semaphore, until something waits for it.
  WorkPtr last_wait;                         ///< For a binary semaphore, or the present of an image.
};

/// A submission, an acquire or a present.
struct Work {
  std::vector<WorkPtr> after;
  std::set<ObjectPtr> uses;
  std::vector<std::pair<ObjectPtr, std::uint64_t>> reaches;  ///< Timelines and their new values.
  /// Where the host's bytes are, and what they were when it was submitted.
  std::vector<std::pair<const std::byte*, std::vector<std::byte>>> expected;
  bool done = false;
};

class GpuModel {
 public:
  ObjectPtr create(const std::string& kind);
  /// An object that lives as long as `parent`.
  ObjectPtr create_child(const ObjectPtr& parent, const std::string& kind);
  /// Null only for the null handle; an unknown one is a violation, and gives a stand-in.
  ObjectPtr find(std::uint64_t handle);
  void destroy(const ObjectPtr& object);
  /// Resets or writes an object, which ends all references to it.
  void change(Object& object, const char* action);
  static void refer(Object& from, const ObjectPtr& to);

  WorkPtr begin_work(VkQueue queue, bool in_order);
  void use(Work& work, const ObjectPtr& object);
  void run_commands(Work& work, const ObjectPtr& commands);
  void wait(const WorkPtr& work, const ObjectPtr& semaphore, std::uint64_t value);
  void signal(const WorkPtr& work, const ObjectPtr& semaphore, std::uint64_t value);

  /// Runs `work`, and what it waits for.
  void finish(const WorkPtr& work);
  /// False if the host would wait for ever.
  bool finish_until(const Object& timeline, std::uint64_t value);
  void finish_queue(VkQueue queue);
  /// All work counts as finished, now and from now on.
  void lose_device();

  void violation(std::string text) { violations.insert(std::move(text)); }
  /// The kinds of the objects that are alive.
  [[nodiscard]] std::multiset<std::string> alive() const;

  std::set<std::string> violations;
  std::uint32_t handles_reused = 0;
  std::uint32_t most_unfinished = 0;  ///< Submissions to one queue.
  std::uint32_t host_reads_checked = 0;
  bool lost = false;

 private:
  std::map<std::uint64_t, ObjectPtr> objects_;
  std::map<std::string, std::vector<std::uint64_t>> free_handles_;
  std::uint64_t last_handle_ = 0;
  std::map<VkQueue, std::vector<WorkPtr>> unfinished_;
  std::map<VkQueue, WorkPtr> last_submission_;
};

}  // namespace weft::test
