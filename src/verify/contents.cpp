#include <algorithm>
#include <numeric>

#include "verify/model.hpp"

// Runs the frame twice on paper, serially by versions and then in the plan's order, and compares what is read.
// A cell's contents are named by the pass that wrote it last, or by `frame_entry`.

namespace weft::verifier {
namespace {

/// Contents that nothing defined. Where a serial run has them, anything will do.
constexpr std::uint32_t nothing = no_index;
/// Contents that no serial run has.
constexpr std::uint32_t spoiled = no_index - 3;

class Contents {
 public:
  explicit Contents(Model& model) : model_(model), plan_(model.plan), now_(model.cells.count(), nothing) {
    for (std::uint32_t resource = 0; resource < plan_.resources.size(); ++resource) {
      if (model.has(resource, ResourceFlags::imported) &&
          !model.has(resource, ResourceFlags::starts_empty | ResourceFlags::acquired)) {
        std::fill_n(now_.begin() + model.cells.of(resource).first, model.cells.of(resource).count, frame_entry);
      }
    }
    run_serially();
  }

  void check() {
    for (const std::uint32_t pass : plan_.culled) {
      if (any(model_.frame.passes[pass].flags, PassFlags::side_effect)) {
        model_.findings.add(ViolationKind::wrong_contents, pass, no_index, "{} has a side effect, but is culled",
                            model_.findings.pass(pass));
      }
    }
    for (const ImportState& state : plan_.imports) {
      if (model_.is_image(state.resource) && state.entry.layout == Layout::undefined) {
        fill(state.resource, model_.whole(state.resource), nothing);
      }
    }
    for (const Step& step : plan_.steps) {
      run_step(step);
    }
    for (std::uint32_t resource = 0; resource < plan_.resources.size(); ++resource) {
      if (model_.has(resource, ResourceFlags::imported) && !model_.has(resource, ResourceFlags::discarded)) {
        for (std::uint32_t cell = model_.cells.of(resource).first; cell < model_.cells.of(resource).end(); ++cell) {
          compare(frame_exit, resource, now_[cell], final_[cell]);
        }
      }
    }
  }

 private:
  /// Notes what each use finds in each of its cells, and what the frame leaves there.
  void run_serially() {
    const std::vector<Use>& uses = model_.uses;
    std::vector<std::uint32_t> order(uses.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, {}, [&](std::uint32_t use) { return 2 * uses[use].version + writes(uses[use].access); });
    final_ = now_;
    // What a cell held before its last writer, which is what that pass itself sees.
    std::vector<std::uint32_t> replaced(now_.size());
    first_expected_.resize(uses.size());
    for (const std::uint32_t index : order) {
      const Use& use = uses[index];
      first_expected_[index] = expected_.size();
      model_.cells.each(use.resource, use.range, [&](std::uint32_t cell) {
        expected_.push_back(final_[cell] == use.pass ? replaced[cell] : final_[cell]);
        if (writes(use.access)) {
          replaced[cell] = expected_.back();
          final_[cell] = use.pass;
        }
      });
    }
  }

  void fill(std::uint32_t resource, Range range, std::uint32_t contents) {
    model_.cells.each(resource, range, [&](std::uint32_t cell) { now_[cell] = contents; });
  }

  void run_call(std::span<const Barrier> barriers) {
    for (const Barrier& barrier : barriers) {
      if (barrier.resource != no_index && model_.discards(barrier)) {
        fill(barrier.resource, barrier.range, nothing);
      }
    }
  }

  void run_step(const Step& step) {
    if (const Fill* added = model_.fill_before(step)) {
      run_call(added->before);
      for (const std::uint32_t resource : added->cleared) {
        fill(resource, model_.whole(resource), nothing);
      }
      run_call(added->after);
    }
    run_call(step.barriers.of(plan_.barriers));
    for (std::uint32_t at = step.passes.first; at < step.passes.end(); ++at) {
      const PlannedPass& planned = plan_.passes[at];
      if (planned.scope != no_index && plan_.scopes[planned.scope].passes.first == at) {
        begin_scope(plan_.scopes[planned.scope]);
      }
      run_pass(planned.pass);
      if (planned.scope != no_index && plan_.scopes[planned.scope].passes.end() == at + 1) {
        end_scope(planned.scope);
      }
    }
  }

  void begin_scope(const RenderScope& scope) {
    for (const Attachment& attachment : scope.attachments.of(plan_.attachments)) {
      if (attachment.load != LoadOp::load) {
        fill(attachment.resource, attachment.range, nothing);
      }
    }
  }

  void end_scope(std::uint32_t scope) {
    const auto attachments = plan_.scopes[scope].attachments.of(plan_.attachments);
    for (std::size_t slot = 0; slot < attachments.size(); ++slot) {
      const Attachment& attachment = attachments[slot];
      const Target& target = model_.targets[scope][slot];
      if (attachment.resolve != no_index) {
        fill(attachment.resolve, attachment.resolve_range, target.drawn_after_resolve ? spoiled : target.resolver);
      }
      // `none` keeps the contents only if nothing was drawn.
      if (attachment.store == StoreOp::discard || (attachment.store == StoreOp::none && target.written)) {
        fill(attachment.resource, attachment.range, nothing);
      }
    }
  }

  /// A pass acts at once: it reads everything, and then writes.
  void run_pass(std::uint32_t pass) {
    std::vector<std::uint32_t> built_on_wrong_contents;
    for (std::uint32_t index = model_.frame.first_use(pass); index < model_.frame.passes[pass].uses_end; ++index) {
      const Use& use = model_.uses[index];
      if (overwrites(use.access)) {
        continue;
      }
      std::size_t next = first_expected_[index];
      model_.cells.each(use.resource, use.range, [&](std::uint32_t cell) {
        const std::uint32_t expected = expected_[next++];
        if (reads(use.access)) {
          compare(pass, use.resource, now_[cell], expected);
        } else if (expected != nothing && now_[cell] != expected) {
          built_on_wrong_contents.push_back(cell);
        }
      });
    }
    // What a partial write keeps matters only if something reads it later, and the pass does not overwrite it too.
    write(pass, false);
    for (const std::uint32_t cell : built_on_wrong_contents) {
      now_[cell] = spoiled;
    }
    write(pass, true);
  }

  void write(std::uint32_t pass, bool whole) {
    for (const Use& use : model_.uses_of(pass)) {
      if (writes(use.access) && overwrites(use.access) == whole && use.access != Access::resolve_write) {
        fill(use.resource, use.range, pass);
      }
    }
  }

  [[nodiscard]] std::string describe(std::uint32_t contents) const {
    if (contents == nothing || contents == spoiled) {
      return contents == nothing ? "undefined contents" : "contents that no serial run has";
    }
    return fmt::format("what {} wrote", model_.findings.pass(contents));
  }

  void compare(std::uint32_t reader, std::uint32_t resource, std::uint32_t found, std::uint32_t expected) {
    Findings& findings = model_.findings;
    if (expected != nothing && found != expected && !findings.full()) {
      findings.add(ViolationKind::wrong_contents, reader, resource, "{} should find in {} {}, but finds {}",
                   findings.pass(reader), findings.resource(resource), describe(expected), describe(found));
    }
  }

  Model& model_;
  const Plan& plan_;
  std::vector<std::uint32_t> now_;
  std::vector<std::uint32_t> final_;
  /// For each use, where the serial contents of its cells start in `expected_`.
  std::vector<std::size_t> first_expected_;
  std::vector<std::uint32_t> expected_;
};

}  // namespace

void check_contents(Model& model) { Contents(model).check(); }

}  // namespace weft::verifier
