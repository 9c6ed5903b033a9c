#include "vulkan/gpu_model.hpp"

#include <algorithm>
#include <utility>

namespace weft::test {
namespace {

bool follows(const Work& later, const Work* earlier) {
  return std::ranges::any_of(later.after,
                             [&](const WorkPtr& work) { return work.get() == earlier || follows(*work, earlier); });
}

}  // namespace

ObjectPtr GpuModel::create(const std::string& kind) {
  auto object = std::make_shared<Object>();
  object->kind = kind;
  if (std::vector<std::uint64_t>& free = free_handles_[kind]; !free.empty()) {
    object->handle = free.back();
    free.pop_back();
    ++handles_reused;
  } else {
    object->handle = ++last_handle_;
  }
  return objects_[object->handle] = object;
}

ObjectPtr GpuModel::create_child(const ObjectPtr& parent, const std::string& kind) {
  return parent->children.emplace_back(create(kind));
}

ObjectPtr GpuModel::find(std::uint64_t handle) {
  if (const auto found = objects_.find(handle); found != objects_.end()) {
    return found->second;
  }
  if (handle != 0) {
    violation("a handle is used after its object was destroyed");
  }
  return handle != 0 ? std::make_shared<Object>() : nullptr;
}

void GpuModel::destroy(const ObjectPtr& object) {
  if (!object) {
    return;
  }
  change(*object, "destroyed");
  for (const ObjectPtr& child : std::exchange(object->children, {})) {
    destroy(child);
  }
  objects_.erase(object->handle);
  free_handles_[object->kind].push_back(object->handle);
}

void GpuModel::change(Object& object, const char* action) {
  if (object.busy != 0) {
    violation("what " + object.kind + " made is " + action + " while the GPU needs it");
  }
  ++object.version;
  object.needs.clear();
  object.reads.clear();
}

void GpuModel::refer(Object& from, const ObjectPtr& to) {
  if (to) {
    from.needs.push_back({to, to->version});
  }
}

WorkPtr GpuModel::begin_work(VkQueue queue, bool in_order) {
  auto work = std::make_shared<Work>();
  std::vector<WorkPtr>& unfinished = unfinished_[queue];
  std::erase_if(unfinished, [](const WorkPtr& earlier) { return earlier->done; });
  unfinished.push_back(work);
  if (in_order) {
    std::uint32_t depth = 1;
    if (const WorkPtr before = std::exchange(last_submission_[queue], work)) {
      work->after.push_back(before);
      for (const Work* at = before.get(); at != nullptr && !at->done;
           at = at->after.empty() ? nullptr : at->after[0].get()) {
        ++depth;
      }
    }
    most_unfinished = std::max(most_unfinished, depth);
  }
  return work;
}

void GpuModel::use(Work& work, const ObjectPtr& object) {
  if (!work.uses.insert(object).second) {
    return;
  }
  ++object->busy;
  for (const Reference& needed : object->needs) {
    if (needed.version != needed.object->version) {
      violation("what " + object->kind + " made outlives what " + needed.object->kind + " made for it");
    }
    use(work, needed.object);
  }
}

void GpuModel::run_commands(Work& work, const ObjectPtr& commands) {
  if (commands->busy != 0) {
    violation("a command buffer is submitted while it runs");
  }
  use(work, commands);
  for (const Read& read : commands->reads) {
    // A buffer's one reference is to its memory.
    const Object* memory = read.buffer->needs.empty() ? nullptr : read.buffer->needs[0].object.get();
    if (memory != nullptr && !memory->bytes.empty()) {
      const std::byte* first = memory->bytes.data() + read.buffer->number + read.offset;
      work.expected.emplace_back(first, std::vector(first, first + read.bytes));
    }
  }
}

void GpuModel::wait(const WorkPtr& work, const ObjectPtr& semaphore, std::uint64_t value) {
  use(*work, semaphore);
  const auto found = semaphore->signals.lower_bound(value);
  const WorkPtr signal = found != semaphore->signals.end() ? found->second : std::exchange(semaphore->signal, nullptr);
  if (signal) {
    work->after.push_back(signal);
    semaphore->last_wait = work;
  } else if (!semaphore->timeline || value > semaphore->number) {
    violation("the GPU waits for a semaphore that nothing signals");
  }
}

void GpuModel::signal(const WorkPtr& work, const ObjectPtr& semaphore, std::uint64_t value) {
  use(*work, semaphore);
  if (semaphore->timeline) {
    if (value <= (semaphore->signals.empty() ? 0 : semaphore->signals.rbegin()->first)) {
      violation("a timeline does not rise");
    }
    semaphore->signals[value] = work;
    work->reaches.emplace_back(semaphore, value);
    return;
  }
  const Work* last_wait = semaphore->last_wait.get();
  if (semaphore->signal || (last_wait != nullptr && !last_wait->done && !follows(*work, last_wait))) {
    violation("a semaphore is signalled again before its last wait has run");
  }
  semaphore->signal = work;
}

void GpuModel::finish(const WorkPtr& work) {
  if (std::exchange(work->done, true)) {
    return;
  }
  for (const WorkPtr& earlier : std::exchange(work->after, {})) {
    finish(earlier);
  }
  for (const auto& [place, bytes] : std::exchange(work->expected, {})) {
    ++host_reads_checked;
    if (!std::equal(bytes.begin(), bytes.end(), place)) {
      violation("the host changed bytes before the GPU read them");
    }
  }
  for (const ObjectPtr& object : std::exchange(work->uses, {})) {
    --object->busy;
  }
  for (const auto& [timeline, value] : std::exchange(work->reaches, {})) {
    timeline->number = std::max(timeline->number, value);
  }
}

bool GpuModel::finish_until(const Object& timeline, std::uint64_t value) {
  if (const auto found = timeline.signals.lower_bound(value);
      value > timeline.number && found != timeline.signals.end()) {
    finish(found->second);
  }
  if (timeline.number < value) {
    violation("the host waits for a value that nothing signals");
  }
  return timeline.number >= value;
}

void GpuModel::finish_queue(VkQueue queue) {
  for (const WorkPtr& work : std::exchange(unfinished_[queue], {})) {
    finish(work);
  }
}

void GpuModel::lose_device() {
  lost = true;
  for (const auto& [queue, work] : unfinished_) {
    finish_queue(queue);
  }
}

std::multiset<std::string> GpuModel::alive() const {
  std::multiset<std::string> kinds;
  for (const auto& [handle, object] : objects_) {
    kinds.insert(object->kind);
  }
  return kinds;
}

}  // namespace weft::test
