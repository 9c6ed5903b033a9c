#include "runtime/instance.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/success.hpp"
#include "graph/binder.hpp"

namespace weft::detail {
namespace {

/// Whether two records of one size differ at most in constants, arguments and clear values.
bool bind_alike(const Command& a, const Command& b) {
  return std::memcmp(&a, &b, sizeof(Command)) == 0 &&
         std::memcmp(a.at<Tag>(a.bindings_at), b.at<Tag>(a.bindings_at), a.bytes - a.bindings_at) == 0;
}

Status prepare(ReadyPass& ready, const Command& command, const Script& script, const Op& op,
               const FrameObjects& objects, const rhi::Buffer* uniforms, GroupCache& groups,
               std::vector<Entry>& entries) {
  const Build& build = *command.build;
  if (build.kernel) {
    ready.pipeline = build.kernel.get();
  } else if (op.scope == no_index) {
    return fail(ErrorCode::invalid_command, "it draws, but has no target");
  } else if (command.kind == Command::Kind::fullscreen && script.scopes[op.scope].size.depth > 1) {
    return fail(ErrorCode::invalid_command,
                "its target has {} layers, and a fullscreen pass draws to one: say which with weft::layer(n)",
                script.scopes[op.scope].size.depth);
  } else {
    WEFT_TRY_SET(ready.pipeline, build.variant(variant_for(script, *objects.frame, op)));
  }
  command.find_entries(objects.frame->passes[op.pass].uses_end, entries);
  for (Entry& entry : entries) {
    if (entry.kind == Entry::Kind::use) {
      const UseDecl& use = objects.frame->uses[entry.index];
      bind_resource(entry, use.version.bits, UseTail(use.range, use.access, 0));
    }
  }
  ready.groups.resize(build.program.group_count);
  for (std::uint32_t g = 0; g < ready.groups.size(); ++g) {
    WEFT_TRY(
        groups.find(build, g, entries.data(), {uniforms, command.uniforms}, objects, ready.groups[g], &ready.pins[g]));
  }
  return {};
}

}  // namespace

Status Instance::bind(rhi::Device& device, const Declaration& frame, const Plan& plan, const Script& script,
                      const Transients& transients, const std::vector<std::uint64_t>& ids) {
  environment.clear();
  current_ = false;
  resources = transients.resources;
  for (const Import& import : frame.imports.items()) {
    resources[import.resource] = import.object;
  }
  for (std::size_t r = 0; r < resources.size(); ++r) {
    if (plan.resources[r].actual < resources.size()) {
      resources[r] = resources[plan.resources[r].actual];
    }
  }
  ready.resize(script.has_data_passes ? plan.passes.size() : 0);
  kept.resize(script.chunks.size());
  for (KeptList& list : kept) {
    list.valid = false;
  }
  if (!lowered) {
    lowered = device.create_lowered_plan();
  }
  WEFT_TRY(lowered->lower(frame.structure(), plan, resources));
  environment = ids;
  return {};
}

Status Instance::refresh(const Declaration& frame, const Script& script, const FrameObjects& objects,
                         const rhi::Buffer* uniforms, GroupCache& groups) {
  if (current_ && same_bytes(commands_, frame.commands.items())) {
    return success();
  }
  const bool comparable = std::exchange(current_, false);
  for (std::size_t c = 0; c < script.chunks.size(); ++c) {
    for (const Op& op : script.chunks[c].ops.of(script.ops)) {
      if (op.pass == no_index || frame.bodies[op.pass].call != nullptr) {
        continue;
      }
      ReadyPass& pass = ready[op.position];
      const Command& command = frame.command_at(frame.bodies[op.pass].command);
      const auto* before = comparable ? reinterpret_cast<const Command*>(&commands_[pass.command]) : nullptr;
      pass.command = frame.bodies[op.pass].command;
      const bool same_size = before != nullptr && before->bytes == command.bytes;
      if (same_size && std::memcmp(before, &command, command.bytes) == 0) {
        continue;
      }
      kept[c].valid = false;
      pass.checked = false;
      if (command.build == nullptr || (same_size && bind_alike(*before, command))) {
        continue;
      }
      if (Status prepared = prepare(pass, command, script, op, objects, uniforms, groups, entries_); !prepared) {
        return Failure(in_pass(std::move(prepared.error()), *objects.frame, op.pass, {}));
      }
    }
  }
  commands_.assign(frame.commands.items().begin(), frame.commands.items().end());
  current_ = true;
  return {};
}

}  // namespace weft::detail
