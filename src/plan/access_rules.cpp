#include "plan/access_rules.hpp"

namespace weft {

planning::Aspect planning::aspect_of(const ResourceDecl& resource) {
  if (resource.kind == ResourceKind::buffer) {
    return Aspect::buffer;
  }
  return info(resource.shape.format).depth ? Aspect::depth : Aspect::color;
}

SyncState state_for(Access access, Stage shader_stages, const ResourceDecl& resource) {
  if (access == Access::none || index_of(access) >= access_count) {
    return {};
  }
  SyncState state = planning::rule_for(access, planning::aspect_of(resource)).state;
  if (state.stages == Stage::none) {
    state.stages = any(shader_stages, Stage::shaders) ? shader_stages & Stage::shaders : Stage::shaders;
  }
  return state;
}

}  // namespace weft
