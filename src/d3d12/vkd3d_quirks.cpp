#include "d3d12/quirks.hpp"

namespace weft::d3d12 {

namespace {

/// It waits for the vertex input stage for constants, which a compute queue lacks.
States for_queue(States states, Queue queue) {
  constexpr States constants = D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER;
  const bool replaced = queue == Queue::compute && (states & constants) != 0;
  return replaced ? (states & ~constants) | D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE : states;
}

}  // namespace

// vkd3d makes one Vulkan barrier of each transition, from nothing but its two states. It ignores aliasing barriers,
// promotes no image, and does not order writes in one state. It does accept a transition that changes nothing.
void Quirks::substitute(const Change& change, bool buffer, Queue queue, std::vector<Change>& changes) {
  const auto transition = [&](States before, States after) {
    changes.push_back({Change::Kind::transition, change.resource, for_queue(before, queue), for_queue(after, queue),
                       change.subresource});
  };
  // A tour of the states has either kind of write to a buffer wait for whatever came before.
  constexpr States copied = D3D12_RESOURCE_STATE_COPY_DEST;
  const auto tour = [&] {
    const States stored = queue == Queue::transfer ? copied : D3D12_RESOURCE_STATE_UNORDERED_ACCESS;
    transition(D3D12_RESOURCE_STATE_GENERIC_READ & supported_states(queue), copied);
    transition(copied, stored);
    transition(stored, copied);
    transition(copied, stored);
  };
  if (change.kind == Change::Kind::transition || change.kind == Change::Kind::in_order) {
    transition(change.before, change.after);
    // The buffer's next use promotes it, without a barrier.
    if (buffer && change.before == copied && change.after == D3D12_RESOURCE_STATE_COMMON) {
      tour();
    }
  } else if (change.kind == Change::Kind::activate && buffer) {
    tour();
  } else if (change.kind == Change::Kind::unordered && !buffer) {
    // One that names an image takes all its subresources to be in the state for unordered access.
    changes.push_back({Change::Kind::unordered});
  } else if (change.kind != Change::Kind::release) {
    changes.push_back(change);
  }
}

// It gives an image its first layout in the first list that is recorded with it, though another may run earlier.
Status Quirks::meet_image(ID3D12Device& device, ID3D12Resource& image, States state) {
  const std::lock_guard lock(mutex_);
  if (!first_uses_.list) {
    WEFT_TRY_SET(first_uses_, create_list(device, D3D12_COMMAND_LIST_TYPE_DIRECT));
  }
  D3D12_RESOURCE_BARRIER barrier{D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
  barrier.Transition = {&image, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, state, state};
  first_uses_.list->ResourceBarrier(1, &barrier);
  new_images_.push_back(share(image));
  return {};
}

// It reads a new descriptor's resource at the next submission with a table, even if the frame that needed it has
// failed.
void Quirks::meet_described(ID3D12Resource& resource) {
  const std::lock_guard lock(mutex_);
  described_[0].push_back(share(resource));
}

void Quirks::meet_tables() {
  const std::lock_guard lock(mutex_);
  described_[1].clear();
  std::swap(described_[0], described_[1]);
}

Result<FenceValue> Quirks::mark(ID3D12Device& device, ID3D12CommandQueue& queue) {
  auto& [fence, value] = fences_[queue.GetDesc().Type];
  if (!fence) {
    WEFT_TRY_SET(fence, create_fence(device));
  }
  WEFT_TRY(outcome(queue.Signal(fence.get(), ++value), "Signal"));
  return FenceValue{fence.get(), value};
}

// Its `ExecuteCommandLists` does not wait for the one before it on the same queue.
Status Quirks::prepare(ID3D12Device& device, ID3D12CommandQueue& graphics, ID3D12CommandQueue& queue) {
  const auto follow = [&](ID3D12CommandQueue& on) {
    return mark(device, on).and_then([&](FenceValue last) { return outcome(on.Wait(last.fence, last.value), "Wait"); });
  };
  const std::lock_guard lock(mutex_);
  if (const OwnList uses = std::exchange(first_uses_, {}); uses.list) {
    const std::vector<Com<ID3D12Resource>> images = std::exchange(new_images_, {});
    WEFT_TRY(outcome(uses.list->Close(), "Close"));
    WEFT_TRY(follow(graphics));
    ID3D12CommandList* list = uses.list.get();
    graphics.ExecuteCommandLists(1, &list);
    WEFT_TRY_SET(const FenceValue done, mark(device, graphics));
    WEFT_TRY(outcome(done.fence->SetEventOnCompletion(done.value, nullptr), "SetEventOnCompletion"));
  }
  return follow(queue);
}

}  // namespace weft::d3d12
