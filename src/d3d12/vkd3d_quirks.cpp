#include "d3d12/quirks.hpp"

namespace weft::d3d12 {

// vkd3d makes one Vulkan barrier of each transition, from nothing but its two states. It ignores aliasing barriers,
// promotes no image, and does not order writes in one state. It does accept a transition that changes nothing.
void Quirks::substitute(const Change& change, bool buffer, Queue queue, std::vector<Change>& changes) {
  Change transition = change;
  transition.kind = Change::Kind::transition;
  if (change.kind == Change::Kind::in_order) {
    changes.push_back(transition);
  } else if (change.kind == Change::Kind::activate && buffer) {
    // A tour of the states waits for whatever the memory's last owner did.
    constexpr States copied = D3D12_RESOURCE_STATE_COPY_DEST;
    const States stored = queue == Queue::transfer ? copied : D3D12_RESOURCE_STATE_UNORDERED_ACCESS;
    transition.before = D3D12_RESOURCE_STATE_GENERIC_READ & supported_states(queue);
    for (const States next : {copied, stored, copied, stored}) {
      transition.after = next;
      changes.push_back(transition);
      transition.before = transition.after;
    }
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
