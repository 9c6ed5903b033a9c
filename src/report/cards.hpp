#pragma once

#include <string>
#include <vector>

#include "report/facts.hpp"
#include "report/wording.hpp"

// The facts in words. The page, the terminal and the ImGui inspector all show these same cards.

namespace weft::report {

struct Section {
  std::string heading{};  ///< It may be empty.
  std::vector<Line> lines{};
};

struct Card {
  std::string title{};
  std::string kind{};    ///< Such as "raster pass".
  std::string source{};  ///< "file:line", or empty.
  std::vector<Section> sections{};

  /// Adds a section, unless it has no lines.
  void add(std::string heading, std::vector<Line> lines) {
    if (!lines.empty()) {
      sections.push_back({std::move(heading), std::move(lines)});
    }
  }
};

/// The card of a subject; of `Subject{}`, the frame's summary and the advice.
Card card_of(const Facts& facts, Subject subject);
Card pass_card(const Facts& facts, std::uint32_t pass);
Card resource_card(const Facts& facts, std::uint32_t resource);
Card barrier_card(const Facts& facts, std::uint32_t barrier);
Card batch_card(const Facts& facts, std::uint32_t batch);
Card advice_card(const Facts& facts);

/// The passes, the resources, the barriers and the batches, in that order.
std::vector<Subject> subjects_of(const Facts& facts);

/// What a subject is called. It is the user's text.
std::string name_of(const Facts& facts, Subject subject);

/// A line as text, with each name in quotes and its control characters spelled out.
std::string plain_text(const Facts& facts, const Line& line);

/// Why a pass was culled: a line for each thing that it writes.
std::vector<Line> culling_reasons(const Facts& facts, std::uint32_t pass);

/// Why there is a barrier, in a few words, such as "read after write".
std::string_view barrier_cause(const Facts& facts, std::uint32_t barrier);

/// A barrier on one line, with the two uses that caused it.
Line barrier_line(const Facts& facts, std::uint32_t barrier);

/// The resource of a use, and its range unless that is everything.
Line resource_of(const Facts& facts, std::uint32_t use);

/// What became of a write that nothing wants, as the end of a sentence.
Line fate_of(const Facts& facts, std::uint32_t use);

/// One of `Facts::waste`.
Line waste_line(const Facts& facts, std::uint32_t index);

/// The passes at these places in `Plan::passes`.
std::vector<Line> passes_at(const Facts& facts, Slice positions);

}  // namespace weft::report
