#include "live/image_viewer.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "live/follower.hpp"
#include "report/flow.hpp"
#include "report/wording.hpp"

namespace weft::live {
namespace {

std::uint32_t index_by_name(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? no_index : static_cast<std::uint32_t>(found - names.begin());
}

bool is_image(const ResourceDecl& decl) {
  return decl.kind == ResourceKind::image && !any(decl.flags, ResourceFlags::placeholder);
}

template <class Offered>
void name_combo(const char* label, std::string& chosen, const char* if_none, const std::vector<std::string>& names,
                const Offered& offered) {
  // ImGui would cut the preview off at "##".
  std::string preview = chosen.empty() ? if_none : inspect::printable(chosen);
  for (std::size_t at = 0; (at = preview.find("##", at)) != std::string::npos;) {
    preview.insert(++at, " ");
  }
  if (!ImGui::BeginCombo(label, preview.c_str(), ImGuiComboFlags_HeightLarge)) {
    return;
  }
  if (ImGui::Selectable(if_none, chosen.empty())) {
    chosen.clear();
  }
  for (std::uint32_t index = 0; index < names.size(); ++index) {
    if (offered(index) && name_row(index, names[index], names[index] == chosen)) {
      chosen = names[index];
    }
  }
  ImGui::EndCombo();
}

void index_slider(const char* label, std::uint32_t& value, std::uint32_t count) {
  const std::uint32_t first = 0;
  const std::uint32_t last = std::max(count, 1U) - 1;
  if (count > 1) {
    ImGui::SliderScalar(label, ImGuiDataType_U32, &value, &first, &last);
  }
  value = std::min(value, last);
}

}  // namespace

bool name_row(std::uint32_t index, std::string_view name, bool selected, ImGuiSelectableFlags flags) {
  const float start = ImGui::GetCursorPosX();
  ImGui::PushID(static_cast<int>(index));
  const bool clicked = ImGui::Selectable("##row", selected, flags);
  ImGui::PopID();
  ImGui::SameLine();
  ImGui::SetCursorPosX(start);
  ImGui::TextUnformatted(inspect::printable(name).c_str());
  return clicked;
}

void ImageViewer::learn(const Structure& frame) {
  if (const std::uint64_t now = fingerprint(frame); std::exchange(fingerprint_, now) != now) {
    pass_names_ = pass_identities(frame);
    resource_names_ = resource_identities(frame);
    origins_ = report::origins_of(frame);
    tried_ = {};
  }
}

void ImageViewer::show_choosers(const Structure& frame) {
  name_combo("image", choice.image, "(none)", resource_names_,
             [&](std::uint32_t index) { return is_image(frame.resources[index]); });
  name_combo("after pass", choice.after, "(the last)", pass_names_, [](std::uint32_t) { return true; });
}

void ImageViewer::show_view(const ImageShape& shape) {
  ImGuiView& view = choice.view;
  index_slider("mip", view.mip, shape.mips);
  const bool volume = shape.kind == ImageKind::volume;
  index_slider(volume ? "slice" : "layer", view.layer, volume ? mip_extent(shape.size, view.mip).depth : shape.layers);
  int channel = std::clamp(view.channel + 1, 0, 4);
  ImGui::Combo("channel", &channel, "all\0red\0green\0blue\0alpha\0");
  view.channel = channel - 1;
  std::array range{view.low, view.high};
  if (ImGui::DragFloat2("black, white", range.data(), 0.005F) && range[0] != range[1]) {
    view.low = range[0];
    view.high = range[1];
  }
}

Version ImageViewer::chosen_version(const Structure& frame, std::uint32_t resource) const {
  const std::uint32_t chosen = choice.after.empty() ? no_index : index_by_name(pass_names_, choice.after);
  std::uint32_t latest = 0;
  for (std::uint32_t pass = 0; pass < frame.passes.size() && pass <= chosen; ++pass) {
    std::optional<std::uint32_t> own;
    for (const UseDecl& use : frame.uses_of(pass)) {
      const Version version = report::actual_version(origins_, use.version);
      if (!version.foreign() && version.resource() == resource) {
        own = std::max(own.value_or(0), version.number() + (writes(use.access) ? 1 : 0));
      }
    }
    // A pass may use an older version than one declared before it.
    latest = pass == chosen ? own.value_or(latest) : std::max(latest, own.value_or(0));
  }
  return Version::of(resource, latest);
}

/// A declaration cannot be taken back, so a copy of the frame is planned with the read first.
const std::string& ImageViewer::try_reading(Frame& frame, UseDecl use) {
  if (tried_.access == use.access && tried_.version.bits == use.version.bits && tried_.range == use.range) {
    return trial_problem_;
  }
  tried_ = use;
  Structure trial = frame.structure();
  const ResourceDecl& decl = trial.resources[use.version.resource()];
  detail::GraphState& graph = detail::Internals::graph(frame);
  if (any(decl.flags, ResourceFlags::manual)) {
    return trial_problem_ = "The program places this image's barriers itself, so no pass can be added to read it.";
  }
  if (!any(graph.device.rhi().support(decl.shape.format).usage, Usage::sampled)) {
    return trial_problem_ = "Shaders cannot read this format on this device.";
  }
  std::vector passes(trial.passes.begin(), trial.passes.end());
  std::vector uses(trial.uses.begin(), trial.uses.end());
  std::vector labels(trial.pass_labels.begin(), trial.pass_labels.end());
  uses.push_back(use);
  passes.push_back({count_of(uses), PassKind::compute, PassFlags::side_effect});
  labels.push_back({"inspector", 9});
  trial.passes = passes;
  trial.uses = uses;
  trial.pass_labels = labels;
  Plan plan;
  const Status planned = Planner().plan(trial, graph.model(), {.schedule = Schedule::declared}, plan);
  if (planned) {
    return trial_problem_ = "";
  }
  const bool unwritten = planned.error().code == ErrorCode::read_of_nothing && planned.error().pass == "inspector";
  return trial_problem_ = unwritten ? "Nothing has written this part of the image by then." : planned.error().message;
}

void ImageViewer::show(Frame& frame, ImGuiRenderer& ui) {
  problem.clear();
  if (choice.image.empty()) {
    return;
  }
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x * 0.365F, display.y * 0.3F}, ImGuiCond_FirstUseEver);
  ImGui::SetNextWindowSize({std::max(display.x * 0.4F, 200.0F), std::max(display.y * 0.65F, 240.0F)},
                           ImGuiCond_FirstUseEver);
  bool open = true;
  if (ImGui::Begin("Weft image", &open)) {
    const Structure declared = frame.structure();
    learn(declared);
    show_choosers(declared);
    const std::uint32_t resource = index_by_name(resource_names_, choice.image);
    if (resource == no_index || !is_image(declared.resources[resource])) {
      problem = "So far, this frame has no image of that name.";
    } else if (!choice.after.empty() && index_by_name(pass_names_, choice.after) == no_index) {
      problem = "So far, this frame has no pass of that name.";
    } else {
      const ImageShape shape = declared.resources[resource].shape;
      const Version version = chosen_version(declared, resource);
      show_view(shape);
      ImGui::TextDisabled("%s, after %s", report::shape_text(declared.resources[resource]).c_str(),
                          report::counted(version.number(), "write", "writes").c_str());
      const std::uint32_t layer = shape.kind == ImageKind::volume ? 0 : choice.view.layer;
      problem = try_reading(frame, {version, mip(choice.view.mip).layers(layer), Access::sampled});
      if (problem.empty()) {
        const ImVec2 room = ImGui::GetContentRegionAvail();
        const ImVec2 size(static_cast<float>(shape.size.width), static_cast<float>(shape.size.height));
        const float scale = std::min(std::max(room.x, 32.0F) / size.x, std::max(room.y, 32.0F) / size.y);
        ImGuiView view = choice.view;
        // In steps, so that dragging the window's corner does not make a new plan for each pixel.
        view.longest_side = align_up(static_cast<std::uint32_t>(std::max(size.x, size.y) * scale), 128);
        ImGui::Image(ui.show(frame, frame.image_at(version), view), {size.x * scale, size.y * scale});
      }
    }
    if (!problem.empty()) {
      ImGui::TextWrapped("%s", inspect::printable(problem).c_str());
    }
  }
  ImGui::End();
  if (!open) {
    choice.image.clear();
  }
}

}  // namespace weft::live
