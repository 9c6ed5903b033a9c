#include "inspect/plain_frame.hpp"

#include "base/failure.hpp"

namespace weft::inspect {

Result<std::vector<Imported>> create_imports(const Gpu& gpu, const Structure& frame) {
  const std::vector<std::string> names = resource_identities(frame);
  std::vector<Imported> imports(frame.resources.size());
  for (std::size_t i = 0; i < imports.size(); ++i) {
    const ResourceDecl& decl = frame.resources[i];
    if (!any(decl.flags, ResourceFlags::imported)) {
      continue;
    }
    if (decl.kind == ResourceKind::image) {
      imports[i].image = gpu.image(names[i], desc_of(decl.shape));
      WEFT_TRY(imports[i].image.status());
    } else {
      imports[i].buffer = gpu.buffer(names[i], decl.bytes);
      WEFT_TRY(imports[i].buffer.status());
    }
  }
  return imports;
}

PlainFrame::PlainFrame(const Structure& frame, std::vector<Imported> imports)
    : resource_names_(resource_identities(frame)), pass_names_(pass_identities(frame)) {
  using enum Resource::Kind;
  for (std::uint32_t i = 0; i < frame.resources.size(); ++i) {
    const ResourceDecl& decl = frame.resources[i];
    const bool is_image = decl.kind == ResourceKind::image;
    Resource& resource = resources_.emplace_back(Resource{is_image ? image : buffer,
                                                          Name::lasting(resource_names_[i]),
                                                          desc_of(decl.shape),
                                                          decl.bytes,
                                                          std::move(imports[i]),
                                                          {}});
    if (any(decl.flags, ResourceFlags::placeholder)) {
      resource.kind = is_image ? image_placeholder : buffer_placeholder;
      if (!decl.target.foreign()) {
        targets_.emplace_back(i, decl.target);
      }
    } else if (any(decl.flags, ResourceFlags::imported)) {
      resource.kind = is_image ? imported_image : imported_buffer;
      // Only a swapchain's image can be made ready to present.
      if (decl.exit != Access::none && decl.exit != Access::present) {
        resource.options.exit = State{decl.exit, decl.exit_stages};
      }
    }
  }
  for (const UseDecl& decl : frame.uses) {
    // A plain pass has no value to clear to; its body covers the attachment instead.
    const bool clears = decl.access == Access::color_write || decl.access == Access::depth_write;
    uses_.emplace_back(*variable_, decl.access, decl.range).stages = clears ? 0 : decl.detail;
    versions_.push_back(decl.version);
  }
  for (std::uint32_t i = 0; i < frame.passes.size(); ++i) {
    const PassDecl& decl = frame.passes[i];
    passes_.push_back(
        {Name::lasting(pass_names_[i]),
         {decl.kind, any(decl.flags, PassFlags::async), any(decl.flags, PassFlags::side_effect), decl.parts},
         std::span(uses_).subspan(frame.first_use(i), frame.uses_of(i).size())});
  }
}

void PlainFrame::declare_resources(Frame& frame) {
  for (const Resource& resource : resources_) {
    if (resource.kind == Resource::Kind::image) [[likely]] {
      frame.image(resource.name, resource.desc);
    } else {
      declare_other(frame, resource);
    }
  }
  for (const auto& [placeholder, target] : targets_) {
    const Image stand_in = frame.image_at(Version::of(placeholder, 0));
    if (resources_[placeholder].kind == Resource::Kind::image_placeholder) {
      frame.fulfil(stand_in, frame.image_at(target));
    } else {
      frame.fulfil(Buffer{stand_in.bits}, Buffer{frame.image_at(target).bits});
    }
  }
}

void PlainFrame::renew_handles(const Frame& frame) {
  Use* __restrict use = uses_.data();
#pragma GCC unroll 4
  for (const Version version : versions_) {
    use++->resource.bits = frame.image_at(version).bits;
  }
}

void PlainFrame::declare_other(Frame& frame, const Resource& resource) {
  switch (resource.kind) {
    case Resource::Kind::buffer: frame.buffer(resource.name, resource.bytes); break;
    case Resource::Kind::imported_image: frame.import(resource.imported.image, resource.options); break;
    case Resource::Kind::imported_buffer: frame.import(resource.imported.buffer, resource.options); break;
    case Resource::Kind::image_placeholder: frame.image_placeholder(resource.name, resource.desc); break;
    default: frame.buffer_placeholder(resource.name); break;
  }
}

}  // namespace weft::inspect
