#include "weft/imgui.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <string>

#include "imgui/shaders.hpp"

namespace weft {

namespace {

/// Every list's vertices and indices, one list after the other.
struct Geometry {
  Data vertices;
  Data indices;
};

std::span<ImDrawList* const> lists_of(const ImDrawData& data) {
  return {data.CmdLists, static_cast<std::size_t>(data.CmdListsCount)};
}

template <class T>
Data join(Frame& frame, const ImDrawData& data, ImVector<T> ImDrawList::* items, int total) {
  const Data joined = frame.allocate(sizeof(T) * total);
  std::span<std::byte> rest = joined.bytes;
  for (const ImDrawList* list : lists_of(data)) {
    const Bytes bytes((list->*items).Data, (list->*items).size_in_bytes());
    // A frame that has failed gives no room.
    if (!bytes.empty() && bytes.size() <= rest.size()) {
      std::memcpy(rest.data(), bytes.data(), bytes.size());
      rest = rest.subspan(bytes.size());
    }
  }
  return joined;
}

Rect scissor_of(const ImDrawCmd& command, const ImDrawData& data, Extent target) {
  const auto pixel = [](float at, float origin, float size, std::uint32_t pixels) {
    return static_cast<std::int32_t>(std::lround(std::clamp((at - origin) / size, 0.0F, 1.0F) * float(pixels)));
  };
  const std::int32_t left = pixel(command.ClipRect.x, data.DisplayPos.x, data.DisplaySize.x, target.width);
  const std::int32_t top = pixel(command.ClipRect.y, data.DisplayPos.y, data.DisplaySize.y, target.height);
  const std::int32_t right = pixel(command.ClipRect.z, data.DisplayPos.x, data.DisplaySize.x, target.width);
  const std::int32_t bottom = pixel(command.ClipRect.w, data.DisplayPos.y, data.DisplaySize.y, target.height);
  return {left, top, static_cast<std::uint32_t>(std::max(right - left, 0)),
          static_cast<std::uint32_t>(std::max(bottom - top, 0))};
}

std::size_t index_of(ImTextureID id) { return reinterpret_cast<std::uintptr_t>(id) - 1; }

/// Calls `bind(draw, id)` and draws, for each command of each list.
template <class Bind>
void record(Draw& draw, const ImDrawData& data, const Geometry& geometry, const Bind& bind) {
  draw.geometry({geometry.vertices}, geometry.indices, sizeof(ImDrawIdx) == 2 ? IndexType::u16 : IndexType::u32);
  std::uint32_t first_index = 0;
  std::uint32_t first_vertex = 0;
  for (const ImDrawList* list : lists_of(data)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const Rect scissor = scissor_of(command, data, draw.size());
      if (command.UserCallback != nullptr) {
        if (command.UserCallback != ImDrawCallback_ResetRenderState) {
          command.UserCallback(list, &command);
        }
      } else if (command.ElemCount > 0 && scissor.width > 0 && scissor.height > 0) {
        bind(draw, command.GetTexID());
        draw.scissor(scissor);
        draw.draw_indexed(command.ElemCount, first_index + command.IdxOffset,
                          static_cast<std::int32_t>(first_vertex + command.VtxOffset));
      }
    }
    first_index += list->IdxBuffer.Size;
    first_vertex += list->VtxBuffer.Size;
  }
}

Texture upload_font(const Gpu& gpu, ImFontAtlas& atlas) {
  unsigned char* texels = nullptr;
  int width = 0;
  int height = 0;
  atlas.GetTexDataAsRGBA32(&texels, &width, &height);
  const Size size{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
  return gpu.texture("imgui font", {.format = Format::rgba8_srgb, .size = size},
                     {texels, std::size_t{4} * size.width * size.height});
}

}  // namespace

ImGuiRenderer::ImGuiRenderer(Gpu& gpu)
    : gpu_(&gpu),
      pipeline_(gpu.pipeline({.vertex = Shader::glsl(imgui::vertex_shader),
                              .fragment = Shader::glsl(imgui::fragment_shader),
                              .streams = {per_vertex<ImDrawVert>({{"position", &ImDrawVert::pos},
                                                                  {"texcoord", &ImDrawVert::uv},
                                                                  {"tint", &ImDrawVert::col, Format::rgba8_unorm}})},
                              .blend = {blend::alpha}})),
      font_(upload_font(gpu, *ImGui::GetIO().Fonts)) {
  ImGuiIO& io = ImGui::GetIO();
  io.BackendRendererName = "weft";
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  io.Fonts->SetTexID(show(font_));
  picture_pipeline({.format = Format::rgba16_float}).prepare({{Format::rgba8_srgb}});
}

ImTextureID ImGuiRenderer::add(Picture picture) {
  pictures_.push_back(std::move(picture));
  return reinterpret_cast<ImTextureID>(pictures_.size());
}

ImTextureID ImGuiRenderer::show(const Texture& texture) { return add({.texture = texture}); }

const Pipeline& ImGuiRenderer::picture_pipeline(const ImageDesc& source) {
  static constexpr std::array types{"texture2D", "texture2DMS", "texture3D"};
  static constexpr std::array prefixes{"", "u", "i"};  // In the order of `Scalar`.
  const bool volume = source.kind == ImageKind::volume;
  const std::size_t type = volume ? 2 : static_cast<std::size_t>(source.samples > 1);
  const auto scalar = static_cast<std::size_t>(info(source.format).scalar);
  Pipeline& pipeline = picture_pipelines_[type][scalar];
  if (!pipeline) {
    pipeline = gpu_->pipeline({.fragment = Shader::glsl(imgui::picture_shader),
                               .defines = {{"SOURCE", std::string(prefixes[scalar]) + types[type]},
                                           {"PLACE", volume ? "ivec3(texel, slice)" : "texel"}}});
  }
  return pipeline;
}

ImTextureID ImGuiRenderer::show(Frame& frame, Image image, const ImGuiView& view, Where where) {
  const ImageDesc source = frame.describe(image, where);
  const Extent extent = mip_extent({source.size.width, source.size.height, source.size.depth}, view.mip);
  const std::uint32_t longest = std::max(extent.width, extent.height);
  const std::uint32_t side = view.longest_side == 0 ? longest : std::min(longest, view.longest_side);
  const Size size{std::max(extent.width * side / longest, 1U), std::max(extent.height * side / longest, 1U)};
  const Range part = source.kind == ImageKind::volume ? mip(view.mip) : mip(view.mip).layers(view.layer);
  const bool grey = info(source.format).channels == 1 || info(source.format).depth;

  Image picture = frame.image("imgui picture", {.format = Format::rgba8_srgb, .size = size}, where);
  frame.fullscreen("imgui picture", picture_pipeline(source), picture,
                   {{"source", weft::view(image, part)},
                    {"size", std::array{static_cast<float>(extent.width), static_cast<float>(extent.height)}},
                    {"low", view.low},
                    {"high", view.high},
                    {"slice", std::min(view.layer, extent.depth - 1)},
                    {"channel", view.channel < 0 && grey ? 0 : view.channel}},
                   where);
  return add({.image = picture});
}

void ImGuiRenderer::draw(Frame& frame, Image& target, const ImDrawData& lists, Where where) {
  // The callback takes this frame's pictures with it. With only the font there is nothing to take, or to allocate.
  std::vector<Picture> pictures(pictures_.begin() + 1, pictures_.end());
  pictures_.resize(1);
  if (lists.TotalIdxCount == 0 || lists.DisplaySize.x <= 0 || lists.DisplaySize.y <= 0) {
    return;
  }

  std::vector<Binding> uses;
  for (const ImDrawList* list : lists_of(lists)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const std::size_t index = index_of(command.GetTexID()) - 1;
      if (index < pictures.size() && pictures[index].image) {
        uses.emplace_back(pictures[index].image, Access::sampled);
      }
    }
  }

  const Geometry geometry{join(frame, lists, &ImDrawList::VtxBuffer, lists.TotalVtxCount),
                          join(frame, lists, &ImDrawList::IdxBuffer, lists.TotalIdxCount)};
  auto bind = [font = font_, pictures = std::move(pictures)](Draw& draw, ImTextureID id) {
    const std::size_t index = index_of(id);
    if (index == 0) {
      draw.bind({{"picture", font}});
    } else if (index > pictures.size()) {
      draw.fail("ImGui draws an ImTextureID that `show` has not given out since the last `draw`");
    } else if (const Picture& picture = pictures[index - 1]; picture.image) {
      draw.bind({{"picture", picture.image}});
    } else {
      draw.bind({{"picture", picture.texture}});
    }
  };
  frame.raster(
      "imgui", {.color = {target}}, uses,
      [pipeline = pipeline_, &lists, geometry, bind = std::move(bind)](Draw& draw) {
        draw.pipeline(pipeline);
        draw.bind({{"origin", lists.DisplayPos}, {"size", lists.DisplaySize}});
        record(draw, lists, geometry, bind);
      },
      where);
}

}  // namespace weft
