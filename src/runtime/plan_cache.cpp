#include "runtime/plan_cache.hpp"

#include <algorithm>

namespace weft::detail {

CachedPlan* PlanCache::find(const Structure& frame, const PlanOptions& options) {
  for (auto entry = plans_.begin(); findable_ && entry != plans_.end(); ++entry) {
    const CachedPlan& known = **entry;
    if (known.uses.size() == frame.uses.size() && same_bytes(known.resources, frame.resources) &&
        same_bytes(known.passes, frame.passes) && same_bytes(known.uses, frame.uses) && known.options == options) {
      if (entry != plans_.begin()) {
        std::rotate(plans_.begin(), entry, entry + 1);
      }
      return plans_.front().get();
    }
  }
  return nullptr;
}

CachedPlan& PlanCache::spare() {
  if (!spare_) {
    spare_ = std::make_unique<CachedPlan>();
  }
  return *spare_;
}

std::vector<std::unique_ptr<Running>> PlanCache::keep_spare(const Structure& frame, const PlanOptions& options,
                                                            std::uint32_t capacity) {
  const std::size_t most = findable_ ? std::max(capacity, 1U) : 1;
  findable_ = capacity != 0;
  if (findable_) {
    spare_->resources.assign(frame.resources.begin(), frame.resources.end());
    spare_->passes.assign(frame.passes.begin(), frame.passes.end());
    spare_->uses.assign(frame.uses.begin(), frame.uses.end());
    spare_->options = options;
  }
  plans_.insert(plans_.begin(), std::move(spare_));
  std::vector<std::unique_ptr<Running>> dropped;
  while (plans_.size() > most) {
    spare_ = std::move(plans_.back());
    plans_.pop_back();
    if (spare_->running) {
      dropped.push_back(std::move(spare_->running));
    }
  }
  return dropped;
}

}  // namespace weft::detail
