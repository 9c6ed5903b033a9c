#include "d3d12/convert.hpp"
#include "d3d12/resources.hpp"

// Only a view of an array can start at another layer than the first. Shaders may declare it without the array.

namespace weft::d3d12 {
namespace {

using shader::ViewKind;

constexpr UINT all_slices = ~0U;

D3D12_SHADER_RESOURCE_VIEW_DESC sampled_view(const ImageShape& shape, const rhi::ViewDesc& desc) {
  const Range range = desc.range;
  const bool array = desc.kind == ViewKind::flat_array || desc.kind == ViewKind::cube_array || range.first_layer != 0;
  D3D12_SHADER_RESOURCE_VIEW_DESC view{.Format = shader_format(shape.format),
                                       .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING};
  if (desc.kind == ViewKind::volume) {
    view.ViewDimension = D3D12_SRV_DIMENSION_TEXTURE3D;
    view.Texture3D = {range.first_mip, range.mip_count};
  } else if (desc.kind >= ViewKind::cube && array) {
    view.ViewDimension = D3D12_SRV_DIMENSION_TEXTURECUBEARRAY;
    view.TextureCubeArray = {range.first_mip, range.mip_count, range.first_layer, range.layer_count / 6U};
  } else if (desc.kind == ViewKind::cube) {
    view.ViewDimension = D3D12_SRV_DIMENSION_TEXTURECUBE;
    view.TextureCube = {range.first_mip, range.mip_count};
  } else if (shape.samples > 1) {
    view.ViewDimension = array ? D3D12_SRV_DIMENSION_TEXTURE2DMSARRAY : D3D12_SRV_DIMENSION_TEXTURE2DMS;
    view.Texture2DMSArray = {range.first_layer, range.layer_count};
  } else if (array) {
    view.ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2DARRAY;
    view.Texture2DArray = {range.first_mip, range.mip_count, range.first_layer, range.layer_count};
  } else {
    view.ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2D;
    view.Texture2D = {range.first_mip, range.mip_count};
  }
  return view;
}

/// A storage cube is an array of its faces.
D3D12_UNORDERED_ACCESS_VIEW_DESC storage_view(const ImageShape& shape, const rhi::ViewDesc& desc) {
  const Range range = desc.range;
  D3D12_UNORDERED_ACCESS_VIEW_DESC view{.Format = native_format(shape.format)};
  if (desc.kind == ViewKind::volume) {
    view.ViewDimension = D3D12_UAV_DIMENSION_TEXTURE3D;
    view.Texture3D = {range.first_mip, 0, mip_extent(shape.size, range.first_mip).depth};
  } else if (desc.kind != ViewKind::flat || range.first_layer != 0) {
    view.ViewDimension = D3D12_UAV_DIMENSION_TEXTURE2DARRAY;
    view.Texture2DArray = {range.first_mip, range.first_layer, range.layer_count};
  } else {
    view.ViewDimension = D3D12_UAV_DIMENSION_TEXTURE2D;
    view.Texture2D = {range.first_mip};
  }
  return view;
}

D3D12_RENDER_TARGET_VIEW_DESC color_view(const ImageShape& shape, Range range) {
  D3D12_RENDER_TARGET_VIEW_DESC view{.Format = native_format(shape.format)};
  if (shape.kind == ImageKind::volume) {
    view.ViewDimension = D3D12_RTV_DIMENSION_TEXTURE3D;
    view.Texture3D = {range.first_mip, 0, all_slices};
  } else if (shape.samples > 1) {
    view.ViewDimension = D3D12_RTV_DIMENSION_TEXTURE2DMSARRAY;
    view.Texture2DMSArray = {range.first_layer, range.layer_count};
  } else {
    view.ViewDimension = D3D12_RTV_DIMENSION_TEXTURE2DARRAY;
    view.Texture2DArray = {range.first_mip, range.first_layer, range.layer_count};
  }
  return view;
}

D3D12_DEPTH_STENCIL_VIEW_DESC depth_view(const ImageShape& shape, const rhi::ViewDesc& desc) {
  const Range range = desc.range;
  D3D12_DEPTH_STENCIL_VIEW_DESC view{.Format = native_format(shape.format)};
  if (desc.usage == NativeImage::read_only_depth) {
    view.Flags = D3D12_DSV_FLAG_READ_ONLY_DEPTH |
                 (info(shape.format).stencil ? D3D12_DSV_FLAG_READ_ONLY_STENCIL : D3D12_DSV_FLAG_NONE);
  }
  if (shape.samples > 1) {
    view.ViewDimension = D3D12_DSV_DIMENSION_TEXTURE2DMSARRAY;
    view.Texture2DMSArray = {range.first_layer, range.layer_count};
  } else {
    view.ViewDimension = D3D12_DSV_DIMENSION_TEXTURE2DARRAY;
    view.Texture2DArray = {range.first_mip, range.first_layer, range.layer_count};
  }
  return view;
}

}  // namespace

Result<std::unique_ptr<rhi::View>> NativeImage::create_view(const rhi::ViewDesc& wanted) {
  auto view = std::make_unique<NativeView>(*this, wanted);
  if (any(wanted.usage, Usage::color | Usage::depth)) {
    WEFT_TRY(view->create_target());
  }
  return view;
}

void NativeView::write(D3D12_CPU_DESCRIPTOR_HANDLE place) const {
  ID3D12Device& device = device_of(*this).native();
  if (desc_.usage == Usage::storage) {
    const D3D12_UNORDERED_ACCESS_VIEW_DESC view = storage_view(image_->desc().shape, desc_);
    device.CreateUnorderedAccessView(image_->handle(), nullptr, &view, place);
  } else {
    const D3D12_SHADER_RESOURCE_VIEW_DESC view = sampled_view(image_->desc().shape, desc_);
    device.CreateShaderResourceView(image_->handle(), &view, place);
  }
}

Status NativeView::create_target() {
  Device& device = device_of(*this);
  if (desc_.usage == Usage::color) {
    WEFT_TRY_SET(target_, device.heaps().color_targets.allocate(1));
    const D3D12_RENDER_TARGET_VIEW_DESC view = color_view(image_->desc().shape, desc_.range);
    device.native().CreateRenderTargetView(image_->handle(), &view, target());
  } else {
    WEFT_TRY_SET(target_, device.heaps().depth_targets.allocate(1));
    const D3D12_DEPTH_STENCIL_VIEW_DESC view = depth_view(image_->desc().shape, desc_);
    device.native().CreateDepthStencilView(image_->handle(), &view, target());
  }
  return {};
}

void write_raw_view(Device& device, rhi::BufferSpot from, std::uint64_t bytes, bool writable,
                    D3D12_CPU_DESCRIPTOR_HANDLE place) {
  ID3D12Resource* buffer = native(*from.buffer).handle();
  const auto words = static_cast<UINT>(bytes / 4);
  if (writable) {
    D3D12_UNORDERED_ACCESS_VIEW_DESC view{DXGI_FORMAT_R32_TYPELESS, D3D12_UAV_DIMENSION_BUFFER};
    view.Buffer = {.FirstElement = from.offset / 4, .NumElements = words, .Flags = D3D12_BUFFER_UAV_FLAG_RAW};
    device.native().CreateUnorderedAccessView(buffer, nullptr, &view, place);
  } else {
    D3D12_SHADER_RESOURCE_VIEW_DESC view{DXGI_FORMAT_R32_TYPELESS, D3D12_SRV_DIMENSION_BUFFER,
                                         D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING};
    view.Buffer = {.FirstElement = from.offset / 4, .NumElements = words, .Flags = D3D12_BUFFER_SRV_FLAG_RAW};
    device.native().CreateShaderResourceView(buffer, &view, place);
  }
}

}  // namespace weft::d3d12
