#include "views.hpp"

#include "base/failure.hpp"
#include "inspect/frame_data.hpp"

namespace weft::bench {
namespace {

constexpr std::uint32_t shared_resources = 2;

/// An image's height is a whole fraction of the picture's, and stays that fraction.
ResourceDecl resized(ResourceDecl decl, std::uint32_t old_height, std::uint32_t height) {
  if (decl.kind == ResourceKind::image && decl.shape.kind != ImageKind::volume) {
    Extent& size = decl.shape.size;
    size = {std::max(size.width * height / old_height, 1U),
            std::max(height / std::max(old_height / size.height, 1U), 1U)};
  }
  return decl;
}

}  // namespace

Result<FrameFile> repeat_view(const FrameFile& single, const Views& views) {
  const Structure view = single.structure();
  if (view.resources.size() < shared_resources || view.passes.size() < 2) {
    return fail(ErrorCode::invalid_frame_file, "{} has no view to repeat", single.name());
  }
  const std::uint32_t own_resources = count_of(view.resources) - shared_resources;
  const std::uint32_t last_pass = count_of(view.passes) - 1;
  detail::FrameFileData data;
  detail::ImpliedVersions versions(shared_resources + std::size_t{own_resources} * views.count);
  const auto add_resource = [&](std::uint32_t index, const std::string& prefix) {
    data.resources.push_back(resized(view.resources[index], view.resources[0].shape.size.height, views.height));
    data.resource_names.add(prefix + view.resource_name(index), {}, 0);
  };
  const auto add_pass = [&](std::uint32_t index, std::uint32_t copy, const std::string& prefix) {
    for (UseDecl use : view.uses_of(index)) {
      const std::uint32_t resource =
          use.version.resource() + (use.version.resource() < shared_resources ? 0 : copy * own_resources);
      use.version = Version::of(resource, versions.of(count_of(data.passes), resource));
      versions.note(count_of(data.passes), data.uses.emplace_back(use));
    }
    data.passes.emplace_back(view.passes[index]).uses_end = count_of(data.uses);
    data.pass_names.add(prefix + view.pass_name(index), {}, 0);
  };

  for (std::uint32_t resource = 0; resource < shared_resources; ++resource) {
    add_resource(resource, {});
  }
  add_pass(0, 0, {});
  for (std::uint32_t copy = 0; copy < views.count; ++copy) {
    const std::string prefix = fmt::format("view{}/", copy);
    for (std::uint32_t resource = shared_resources; resource < view.resources.size(); ++resource) {
      add_resource(resource, prefix);
    }
    for (std::uint32_t pass = 1; pass < last_pass; ++pass) {
      add_pass(pass, copy, prefix);
    }
  }
  add_pass(last_pass, 0, {});
  return FrameFile::capture(
      {data.resources, data.passes, data.uses, data.resource_names.labels(), data.pass_names.labels()}, views.name);
}

}  // namespace weft::bench
