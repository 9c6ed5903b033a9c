#include "plan/phases.hpp"

namespace weft::planning {
namespace {

using Cell = DependencyScratch::Cell;
using Reader = DependencyScratch::Reader;

/// Whether `pass` could go on drawing in a rendering scope whose last pass so far is `earlier`.
bool continues(const Workspace& work, std::uint32_t earlier, std::uint32_t pass) {
  const Structure& frame = work.frame;
  return work.passes[earlier].chain_next == no_index && frame.passes[earlier].parts <= 1 &&
         frame.passes[pass].parts <= 1 &&
         std::ranges::equal(work.targets_of(earlier), work.targets_of(pass), [](const Target& a, const Target& b) {
           return a.resource == b.resource && a.range == b.range && a.resolve == no_index && !b.cleared;
         });
}

/// Walks the kept passes in declared order, and remembers each cell's last writer and the readers since.
class Linker {
 public:
  Linker(Workspace& work, DependencyScratch& scratch)
      : work_(work),
        scratch_(scratch),
        cells_(filled(scratch.cells, work.cells.size(), {})),
        readers_(room(scratch.readers, work.touch_count)),
        has_owners_(work.device->ownership_transfers) {
    scratch.quarrels.clear();
    // A read makes an edge from its writer, and one to the next. A write makes at most one more.
    work.graph.reset(count_of(work.passes), std::size_t{2} * work.touch_count);
  }

  void link(std::uint32_t index) {
    Pass& pass = work_.passes[index];
    pass.chain = index;
    pass.chain_previous = pass.chain_next = no_index;
    if (pass.targets.count > 0) {
      const std::uint32_t earlier = cells_[work_.targets[pass.targets.first].first_cell].writer;
      if (earlier != no_index && continues(work_, earlier, index)) {
        pass.chain = work_.passes[earlier].chain;
        pass.chain_previous = earlier;
        work_.passes[earlier].chain_next = index;
      }
    }
    const Effect shares_scope = pass.chain == index ? Effect::none : Effect::attached;
    const bool may_change_owner = pass.second_queue != Queue::graphics && has_owners_;
    for (Touch& touch : work_.touches_of(index)) {
      Cell& cell = cells_[touch.cell];
      const std::uint32_t chain = any(touch.effect, shares_scope) ? pass.chain : no_index;
      if (!any(touch.effect, Effect::writes)) {
        follow_writer(cell, index, chain);
        if (!any(touch.effect, Effect::rewritten) && !work_.resources[touch.resource].readers_differ) {
          continue;
        }
        auto need = static_cast<std::uint16_t>(touch.state.layout);
        if (may_change_owner && any(work_.resources[touch.resource].import, ResourceFlags::exclusive)) {
          need = static_cast<std::uint16_t>(need | index_of(pass.second_queue) << 3U);
        }
        add_reader(cell, {index, cell.readers, need, any(touch.effect, Effect::attached)});
        continue;
      }
      if (cell.writer == no_index) {
        touch.effect |= any(touch.effect, Effect::imported | Effect::manual) ? Effect::none : Effect::opens;
      } else if (cell.readers == no_index) {
        follow_writer(cell, index, chain);
      }
      for (std::uint32_t at = cell.readers; at != no_index; at = readers_[at].next) {
        work_.graph.add(readers_[at].pass, index, readers_[at].attached ? gap(readers_[at].pass, chain) : 1);
      }
      cell = {.writer = index};
    }
  }

 private:
  /// Within a rendering scope, attachments need no barrier.
  [[nodiscard]] std::uint32_t gap(std::uint32_t earlier, std::uint32_t chain) const {
    return chain != no_index && work_.passes[earlier].chain == chain ? 0 : 1;
  }

  void follow_writer(const Cell& cell, std::uint32_t pass, std::uint32_t chain) {
    if (cell.writer != no_index) {
      work_.graph.add(cell.writer, pass, gap(cell.writer, chain));
    }
  }

  void add_reader(Cell& cell, const Reader& reader) {
    if (cell.quarrel != no_index) {
      scratch_.quarrels[cell.quarrel] = reader_count_;
    } else if (cell.readers != no_index && readers_[cell.readers].need != reader.need) {
      cell.quarrel = count_of(scratch_.quarrels);
      scratch_.quarrels.push_back(reader_count_);
    }
    cell.readers = reader_count_;
    readers_[reader_count_++] = reader;
  }

  Workspace& work_;
  DependencyScratch& scratch_;
  std::span<Cell> cells_;
  std::span<Reader> readers_;
  std::uint32_t reader_count_ = 0;
  bool has_owners_;
};

// A key's fields from the top: the falling number of steps that must follow the pass, its needs, and its place in
// declared order.
constexpr unsigned height_shift = 40;
constexpr unsigned needs_shift = 24;

/// Gives each pass a key, so that rising keys are a legal order.
void rank_passes(const Workspace& work, std::span<std::uint64_t> keys, ReaderOrder reader_order) {
  std::uint32_t place = count_of(work.declared);
  for (const std::uint32_t pass : backwards(work.declared)) {
    const std::uint64_t height = keys[pass];
    if (reader_order == ReaderOrder::urgency) {
      for (const PassGraph::Edge& edge : work.graph.into(pass)) {
        keys[edge.from] = std::max(keys[edge.from], height + edge.gap);
      }
    }
    keys[pass] = (~height << height_shift) | --place;
  }
}

void settle_quarrels(Workspace& work, DependencyScratch& scratch, ReaderOrder reader_order) {
  const std::span<std::uint64_t> keys = filled(scratch.keys, work.passes.size(), 0);
  rank_passes(work, keys, reader_order);
  scratch.reordered.clear();
  for (const std::uint32_t last_reader : scratch.quarrels) {
    for (std::uint32_t at = last_reader; reader_order == ReaderOrder::urgency && at != no_index;
         at = scratch.readers[at].next) {
      const Reader& reader = scratch.readers[at];
      scratch.reordered.push_back(reader.pass);
      // Equally urgent passes are independent and can be grouped by need, unless they may share a rendering scope.
      if (work.passes[reader.pass].targets.count == 0) {
        keys[reader.pass] |= std::uint64_t{1} << (needs_shift + reader.need % 16);
      }
    }
  }
  for (const std::uint32_t last_reader : scratch.quarrels) {
    scratch.turns.clear();
    for (std::uint32_t at = last_reader; at != no_index; at = scratch.readers[at].next) {
      const Reader& reader = scratch.readers[at];
      scratch.turns.push_back({keys[reader.pass], reader.pass, reader.need});
    }
    std::ranges::sort(scratch.turns, {}, &PassGraph::Turn::key);
    work.graph.take_turns(scratch.turns);
  }
  if (reader_order == ReaderOrder::urgency) {
    work.graph.sort(work.order, scratch.reordered);
  }
}

}  // namespace

void find_dependencies(Workspace& work, DependencyScratch& scratch, ReaderOrder reader_order) {
  Linker linker(work, scratch);
  for (const std::uint32_t pass : work.declared) {
    linker.link(pass);
  }
  work.order = work.declared;
  if (!scratch.quarrels.empty()) {
    settle_quarrels(work, scratch, reader_order);
  }
}

}  // namespace weft::planning
