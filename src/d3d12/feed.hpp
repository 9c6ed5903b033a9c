#pragma once

#include "d3d12/barriers.hpp"
#include "d3d12/check/trace.hpp"

namespace weft::d3d12 {

/// What the checker is told of a change to the resource `id`, which is 0 for none. `in_order` takes no call, so the
/// caller leaves it out.
inline check::Command command_for(const Change& change, check::Id id) {
  switch (change.kind) {
    case Change::Kind::unordered: return {.op = check::Op::uav_barrier, .resource = id};
    case Change::Kind::activate: return {.op = check::Op::aliasing_barrier, .resource = id};
    case Change::Kind::discard: return {.op = check::Op::discard, .resource = id};
    default:
      return {.op = check::Op::transition,
              .resource = id,
              .state = static_cast<check::States>(change.after),
              .before = static_cast<check::States>(change.before),
              .subresource = change.subresource};
  }
}

}  // namespace weft::d3d12
