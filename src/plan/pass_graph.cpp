#include "plan/pass_graph.hpp"

#include <utility>

namespace weft::planning {

void PassGraph::reset(std::uint32_t passes, std::size_t edges) {
  heads_.assign(passes, no_index);
  edge_count_ = 0;
  make_room(edges);
}

void PassGraph::take_turns(std::span<const Turn> turns) {
  make_room(2 * turns.size());
  // Only a run's first pass waits for the run before. The others may not come before it.
  std::size_t run = 0;
  for (std::size_t at = 1; at < turns.size(); ++at) {
    if (turns[at].need != turns[run].need) {
      for (; run < at; ++run) {
        add(turns[run].pass, turns[at].pass);
      }
    } else if (run > 0) {
      add(turns[run].pass, turns[at].pass, 0);
    }
  }
}

void PassGraph::truncate(std::size_t count) {
  if (std::exchange(edge_count_, count) == count) {
    return;
  }
  for (std::uint32_t& head : heads_) {
    while (head != no_index && head >= count) {
      head = edges_[head].next;
    }
  }
}

std::span<const std::uint32_t> PassGraph::sort(std::span<std::uint32_t> order,
                                               std::span<const std::uint32_t> suspects) {
  roots_.assign(order.begin(), order.end());
  const std::span<Mark> marks = filled(marks_, heads_.size(), Mark::unseen);
  const std::span<std::uint32_t> path = room(path_, order.size());
  const std::span<std::uint32_t> path_edges = room(path_edges_, order.size());
  for (const std::uint32_t pass : suspects) {
    marks[pass] = Mark::suspect;
  }
  std::size_t sorted = 0;
  for (const std::uint32_t root : roots_) {
    if (marks[root] == Mark::unseen) {
      marks[root] = Mark::done;
      order[sorted++] = root;
      continue;
    }
    if (marks[root] == Mark::done) {
      continue;
    }
    std::size_t depth = 0;
    std::uint32_t pass = root;
    std::uint32_t edge = heads_[root];
    while (true) {
      while (edge != no_index && marks[edges_[edge].from] == Mark::done) {
        edge = edges_[edge].next;
      }
      if (edge == no_index) {
        marks[pass] = Mark::done;
        order[sorted++] = pass;
        if (depth-- == 0) {
          break;
        }
        pass = path[depth];
        edge = path_edges[depth];
        continue;
      }
      marks[pass] = Mark::on_path;
      path[depth] = pass;
      path_edges[depth++] = edge;
      pass = edges_[edge].from;
      edge = heads_[pass];
      if (marks[pass] == Mark::on_path) {
        return {std::ranges::find(path, pass), path.begin() + static_cast<std::ptrdiff_t>(depth)};
      }
    }
  }
  return {};
}

}  // namespace weft::planning
