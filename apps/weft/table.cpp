#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/wording.hpp"

namespace weft::cli {
namespace {

/// One long cell does not widen every row.
constexpr std::size_t widest_column = 60;
constexpr std::size_t most_named_barriers = 4;

std::string barrier_summary(std::span<const Barrier> barriers, const std::vector<std::string>& names) {
  std::vector<std::uint32_t> resources;
  for (const Barrier& barrier : barriers) {
    resources.push_back(barrier.resource);
  }
  resources.erase(std::unique(resources.begin(), resources.end()), resources.end());
  std::string text;
  for (std::size_t i = 0; i < std::min(resources.size(), most_named_barriers); ++i) {
    text.append(i == 0 ? "" : ", ").append(resources[i] == no_index ? "everything" : names[resources[i]]);
  }
  return resources.size() > most_named_barriers
             ? fmt::format("{} and {} more", text, resources.size() - most_named_barriers)
             : text;
}

std::string pass_table(const Structure& frame, const Plan& plan, const std::vector<std::string>& passes,
                       const std::vector<std::string>& resources) {
  Table table({">step", "queue", "pass", "kind", "waits at a barrier for"});
  for (const Batch& batch : plan.batches) {
    for (std::uint32_t index = batch.steps.first; index < batch.steps.end(); ++index) {
      const Step& step = plan.steps[index];
      std::vector<std::string> row{std::to_string(index), std::string(to_string(batch.queue)), "-", "",
                                   barrier_summary(step.barriers.of(plan.barriers), resources)};
      if (step.passes.count == 0 && step.barriers.count != 0) {
        table.add(row);
      }
      for (const PlannedPass& pass : step.passes.of(plan.passes)) {
        row[2] = passes[pass.pass];
        row[3] = to_string(frame.passes[pass.pass].kind);
        table.add(std::exchange(row, std::vector<std::string>(row.size())));
      }
    }
  }
  return table.text();
}

}  // namespace

std::string mib(std::uint64_t bytes) { return fmt::format("{:.1f}", static_cast<double>(bytes) / 0x1p20); }

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    heading.erase(0, to_right_.back() ? 1 : 0);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : rows_.emplace_back(std::move(cells))) {
    cell = printable(cell);
  }
}

std::string Table::text() const {
  std::vector<std::size_t> widths(to_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(report::characters(row[i]), widths[i], widest_column);
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(report::characters(row[i]), widths[i]), ' ');
      text.append(to_right_[i] ? padding + row[i] : row[i] + padding).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string plan_tables(const Structure& frame, const Plan& plan) {
  const std::vector<std::string> passes = pass_identities(frame);
  const std::vector<std::string> resources = resource_identities(frame);
  Table transients({"transient", ">heap", ">offset", ">bytes", "first pass", "last pass"});
  std::uint64_t unaliased = 0;
  for (std::size_t i = 0; i < plan.resources.size(); ++i) {
    if (const PlannedResource& placed = plan.resources[i]; placed.heap != no_index) {
      transients.add({resources[i], std::to_string(placed.heap), std::to_string(placed.offset),
                      std::to_string(placed.bytes), passes[plan.passes[placed.first_pass].pass],
                      passes[plan.passes[placed.last_pass].pass]});
      unaliased += placed.bytes;
    }
  }
  Table culled({"culled"});
  for (const std::uint32_t pass : plan.culled) {
    culled.add({passes[pass]});
  }
  return fmt::format(
      "{}\n{}{}passes: {} live, {} culled\nbarrier calls: {}\ntransient memory: {} MiB ({} MiB without aliasing)\n",
      pass_table(frame, plan, passes, resources), unaliased != 0 ? transients.text() + '\n' : "",
      plan.culled.empty() ? "" : culled.text() + '\n', plan.passes.size(), plan.culled.size(), plan.barrier_calls(),
      mib(plan.transient_bytes()), mib(unaliased));
}

}  // namespace weft::cli
