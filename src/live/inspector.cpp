#include "weft/inspector.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "live/follower.hpp"
#include "live/image_viewer.hpp"
#include "report/cards.hpp"

namespace weft {
namespace {

using report::Subject;

/// Times that change more often than this cannot be read.
constexpr double refresh_seconds = 0.5;

/// ImGui's own font has no arrow.
void wrapped_text(std::string text) {
  constexpr std::string_view arrow = "→";
  for (std::size_t at = 0; (at = text.find(arrow, at)) != std::string::npos;) {
    text.replace(at, arrow.size(), "->");
  }
  ImGui::PushTextWrapPos();
  ImGui::TextUnformatted(text.c_str());
  ImGui::PopTextWrapPos();
}

void show_card(const report::Facts& facts, const report::Card& card) {
  wrapped_text(inspect::printable(card.title + ": " + card.kind + (card.source.empty() ? "" : ", " + card.source)));
  for (const report::Section& section : card.sections) {
    if (!section.heading.empty()) {
      ImGui::Separator();
      ImGui::TextDisabled("%s", section.heading.c_str());
    }
    for (const report::Line& line : section.lines) {
      wrapped_text(report::plain_text(facts, line));
    }
  }
}

void show_switches(detail::GraphState& graph) {
  GraphOptions options = graph.options();
  PlanOptions& plan = options.plan;
  int schedule = static_cast<int>(plan.schedule);
  bool changed = ImGui::Combo("order", &schedule, "fast\0small\0declared\0random\0");
  plan.schedule = static_cast<Schedule>(schedule);
  if (const std::uint64_t step = 1; plan.schedule == Schedule::random) {
    changed |= ImGui::InputScalar("seed", ImGuiDataType_U64, &plan.seed, &step);
  }
  const auto toggle = [&changed](const char* label, bool& value, const char* help) {
    const bool clicked = ImGui::Checkbox(label, &value);
    ImGui::SameLine(12 * ImGui::GetFontSize());
    ImGui::TextDisabled("%s", help);
    changed |= clicked;
    return clicked;
  };
  toggle("cull", plan.cull, "drop passes that nothing needs");
  toggle("alias", plan.alias, "let transients share memory");
  toggle("async", plan.async, "use a second queue where it pays");
  toggle("reuse commands", options.reuse_commands, "keep what has not changed");
  toggle("full barriers", plan.full_barriers, "everything waits for everything");
  toggle("poison", options.poison, "fill transients before their use");
  if (bool verify = options.verify.value_or(false); toggle("verify", verify, "check each new plan")) {
    options.verify = verify;
  }
  ImGui::BeginDisabled(!graph.device.rhi().info().features.timestamps);
  if (bool timed = options.profile == Profile::passes; toggle("time passes", timed, "two timestamps for each")) {
    options.profile = timed ? Profile::passes : Profile::off;
  }
  ImGui::EndDisabled();
  ImGui::TextDisabled("WEFT_DEBUG overrides these.");
  if (changed) {
    graph.set_options(std::move(options));
  }
}

}  // namespace

struct Inspector::State {
  /// Makes sure of seeing the frame that `graph` is declaring.
  void follow(detail::GraphState& graph) {
    if (!observer || graph_id != graph.id()) {
      graph_id = graph.id();
      observer = std::make_shared<detail::Observer>([this](const detail::GraphState& seen) {
        if (std::exchange(shown, false)) {
          follower.see(seen);
        }
      });
      graph.observers.push_back(observer);
      live::time_passes(graph);
    }
    shown = true;
  }

  void refresh() {
    const live::Follower::Latest latest = follower.latest();
    const bool due = ImGui::GetTime() - refreshed >= refresh_seconds || (facts && !facts->timed_passes);
    const std::uint64_t timed_frame = latest.profiled ? latest.timing->frame : 0;
    if (!latest.planned || (facts && latest.revision == revision && (!due || facts->timed_frame == timed_frame))) {
      return;
    }
    const std::string name = facts ? report::name_of(*facts, selected) : "";
    facts.emplace(latest.planned->file, latest.planned->plan, latest.profiled ? *latest.timing : FrameTiming{});
    refreshed = ImGui::GetTime();
    if (std::exchange(revision, latest.revision) != latest.revision) {
      const auto labels =
          selected.kind == Subject::Kind::pass ? facts->frame.pass_labels : facts->frame.resource_labels;
      const auto found = std::ranges::find(labels, name, &Label::name);
      selected = found == labels.end() ? Subject{}
                                       : Subject{selected.kind, static_cast<std::uint32_t>(found - labels.begin())};
    }
    advice = report::advice_card(*facts);
    select(selected);
  }

  void select(Subject subject) {
    selected = subject;
    card = subject.kind == Subject::Kind::none ? report::Card{} : report::card_of(*facts, subject);
  }

  [[nodiscard]] bool is_selected(Subject subject) const {
    return selected.kind == subject.kind && selected.index == subject.index;
  }

  [[nodiscard]] std::vector<std::uint32_t> listed_passes() const {
    std::vector<std::uint32_t> passes;
    for (const PlannedPass& planned : facts->plan.passes) {
      passes.push_back(planned.pass);
    }
    passes.insert(passes.end(), facts->plan.culled.begin(), facts->plan.culled.end());
    std::erase_if(passes, [&](std::uint32_t pass) {
      const std::string_view name = facts->frame.pass_labels[pass].name();
      return !filter.PassFilter(name.data(), name.data() + name.size());
    });
    if (slowest_first) {
      std::ranges::stable_sort(passes, std::greater{}, [&](std::uint32_t pass) { return facts->micros_of(pass); });
    }
    return passes;
  }

  void show_pass_row(std::uint32_t index) {
    const report::PassFacts& pass = facts->passes[index];
    const auto cell = [](std::string_view text) {
      ImGui::TableNextColumn();
      ImGui::TextUnformatted(text.data(), text.data() + text.size());
    };
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    const std::string name = facts->frame.pass_name(index);
    if (live::name_row(index, name, is_selected(Subject::pass(index)), ImGuiSelectableFlags_SpanAllColumns)) {
      select(Subject::pass(index));
      viewer.choice.after = name;
    }
    cell(pass.culled() ? "culled" : to_string(facts->queue_of(index)));
    if (pass.timing) {
      cell(report::micros_text(pass.timing->micros));
      const auto share = static_cast<float>(pass.timing->micros / std::max(facts->gpu_micros, 1.0));
      ImGui::TableSetBgColor(ImGuiTableBgTarget_CellBg, ImGui::GetColorU32({0.9F, 0.35F, 0.1F, std::sqrt(share)}));
      cell(pass.timing->cpu_micros > 0 ? report::micros_text(pass.timing->cpu_micros) : "kept");
    }
  }

  void show_passes() {
    filter.Draw("search", 12 * ImGui::GetFontSize());
    ImGui::SameLine();
    ImGui::Checkbox("slowest first", &slowest_first);
    const ImGuiTableFlags flags = ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg;
    if (ImGui::BeginTable("passes", 4, flags, {0, ImGui::GetContentRegionAvail().y * 0.55F})) {
      ImGui::TableSetupScrollFreeze(0, 1);
      ImGui::TableSetupColumn("pass", ImGuiTableColumnFlags_WidthStretch);
      for (const char* heading : {"queue", "GPU", "CPU"}) {
        ImGui::TableSetupColumn(heading, ImGuiTableColumnFlags_WidthFixed, 5.5F * ImGui::GetFontSize());
      }
      ImGui::TableHeadersRow();
      const std::vector<std::uint32_t> passes = listed_passes();
      ImGuiListClipper clipper;
      for (clipper.Begin(static_cast<int>(passes.size())); clipper.Step();) {
        for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) {
          show_pass_row(passes[row]);
        }
      }
      ImGui::EndTable();
    }
    show_selection();
  }

  /// Each transient as a block: the passes run across, and the heaps down.
  void show_memory() {
    const Plan& plan = facts->plan;
    ImGui::Text("%s in heaps, %s without aliasing", report::bytes_text(plan.transient_bytes()).c_str(),
                report::bytes_text(facts->unaliased_bytes).c_str());
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const ImVec2 size(std::max(ImGui::GetContentRegionAvail().x, 1.0F),
                      std::max(ImGui::GetContentRegionAvail().y / 2, 1.0F));
    const bool clicked = ImGui::InvisibleButton("map", size);
    const bool hovered = ImGui::IsItemHovered();
    std::vector<std::uint64_t> starts{0};
    for (const Heap& heap : plan.heaps) {
      starts.push_back(starts.back() + heap.bytes);
    }
    const auto point = [&](std::uint32_t position, std::uint64_t byte) {
      return ImVec2(corner.x + size.x * static_cast<float>(position) / static_cast<float>(plan.passes.size()),
                    corner.y + size.y * static_cast<float>(byte) / static_cast<float>(starts.back()));
    };
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(corner, {corner.x + size.x, corner.y + size.y}, ImGui::GetColorU32(ImGuiCol_FrameBg, 0.4F));
    for (std::uint32_t index = 0; index < plan.resources.size(); ++index) {
      const PlannedResource& planned = plan.resources[index];
      if (planned.heap == no_index || planned.actual != index) {
        continue;
      }
      const ImVec2 low = point(facts->resources[index].life.first, starts[planned.heap] + planned.offset);
      ImVec2 high = point(facts->resources[index].life.end(), starts[planned.heap] + planned.offset + planned.bytes);
      high.y = std::max(high.y, low.y + 1);
      const float hue = std::fmod(static_cast<float>(index) * 0.382F, 1.0F);
      list.AddRectFilled(low, high, ImColor::HSV(hue, 0.5F, is_selected(Subject::resource(index)) ? 0.8F : 0.45F));
      const std::string name = inspect::printable(facts->frame.resource_name(index));
      if (const ImVec4 clip(low.x, low.y, high.x, high.y); high.y - low.y >= ImGui::GetFontSize()) {
        list.AddText(nullptr, 0, {low.x + 2, low.y}, IM_COL32_WHITE, name.c_str(), nullptr, 0, &clip);
      }
      if (hovered && ImGui::IsMouseHoveringRect(low, high)) {
        ImGui::SetTooltip("%s, %s", name.c_str(), report::bytes_text(planned.bytes).c_str());
        if (clicked) {
          select(Subject::resource(index));
        }
      }
    }
    show_selection();
  }

  /// Offers to show each image of the selection.
  void show_images() {
    std::vector<std::uint32_t> images;
    if (selected.kind == Subject::Kind::resource) {
      images.push_back(selected.index);
    } else {
      for (auto use = facts->frame.first_use(selected.index); use < facts->frame.passes[selected.index].uses_end;
           ++use) {
        if (std::ranges::count(images, facts->flow.uses[use].resource) == 0) {
          images.push_back(facts->flow.uses[use].resource);
        }
      }
    }
    std::erase_if(images,
                  [&](std::uint32_t index) { return facts->frame.resources[index].kind != ResourceKind::image; });
    for (const std::uint32_t image : images) {
      const std::string name = facts->frame.resource_name(image);
      if (live::name_row(image, "> show " + name, viewer.choice.image == name)) {
        viewer.choice.image = name;
        viewer.choice.after = selected.kind == Subject::Kind::pass ? card.title : "";
      }
    }
  }

  void show_selection() {
    if (ImGui::BeginChild("selection", {0, 0}, true)) {
      if (selected.kind == Subject::Kind::none) {
        ImGui::TextDisabled("Click one to see its facts and its images.");
      } else {
        show_images();
        show_card(*facts, card);
      }
    }
    ImGui::EndChild();
  }

  void show_tabs(detail::GraphState& graph) {
    ImGui::Text("%s, %s, %s%s", report::counted(facts->plan.passes.size(), "pass", "passes").c_str(),
                report::counted(facts->plan.barrier_calls(), "barrier call", "barrier calls").c_str(),
                report::bytes_text(facts->plan.transient_bytes()).c_str(),
                facts->timed_frame != 0 ? (", " + report::micros_text(facts->gpu_micros)).c_str() : "");
    if (!ImGui::BeginTabBar("tabs")) {
      return;
    }
    const auto tab = [](const char* label, const auto& body) {
      if (ImGui::BeginTabItem(label)) {
        body();
        ImGui::EndTabItem();
      }
    };
    tab("Passes", [&] { show_passes(); });
    tab("Memory", [&] { show_memory(); });
    tab("Advice", [&] { show_card(*facts, advice); });
    tab("Switches", [&] { show_switches(graph); });
    ImGui::EndTabBar();
  }

  live::Follower follower;
  std::shared_ptr<detail::Observer> observer;
  std::uint64_t graph_id = 0;
  bool shown = false;

  /// Of the last frame in which the inspector was shown.
  std::optional<report::Facts> facts;
  std::uint64_t revision = 0;
  double refreshed = 0;
  report::Card advice;
  Subject selected;
  report::Card card;

  ImGuiTextFilter filter;
  bool slowest_first = false;
  live::ImageViewer viewer;
};

Inspector::Inspector() : state_(std::make_unique<State>()) {}
Inspector::Inspector(Inspector&& other) noexcept = default;
Inspector& Inspector::operator=(Inspector&& other) noexcept = default;
Inspector::~Inspector() = default;

void Inspector::show(Frame& frame, ImGuiRenderer& ui, bool* open) {
  detail::GraphState& graph = detail::Internals::graph(frame);
  state_->follow(graph);
  state_->refresh();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  const float margin = 10;
  const float width = 34 * ImGui::GetFontSize();
  ImGui::SetNextWindowPos({margin, margin}, ImGuiCond_FirstUseEver);
  ImGui::SetNextWindowSize({width, std::max(display.y - 2 * margin, 100.0F)}, ImGuiCond_FirstUseEver);
  if (ImGui::Begin("Weft inspector", open) && state_->facts) {
    state_->show_tabs(graph);
  }
  ImGui::End();
  state_->viewer.show(frame, ui);
}

Inspector::Choice& Inspector::choice() { return state_->viewer.choice; }

const std::string& Inspector::problem() const { return state_->viewer.problem; }

}  // namespace weft
