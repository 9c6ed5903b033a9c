#include "plan/misuse.hpp"

namespace weft::planning {
namespace {

std::string describe_part(const char* noun, std::uint32_t first, std::uint32_t count, std::uint32_t total) {
  if (first == 0 && count == total) {
    return {};
  }
  return count > 1 ? fmt::format("{}s {} to {} of ", noun, first, first + count - 1)
                   : fmt::format("{} {} of ", noun, first);
}

}  // namespace

Failure blame(const Structure& frame, Culprits culprits, ErrorCode code, const std::string& predicate) {
  Error error{.code = code};
  if (culprits.resource != no_index) {
    error.resource = frame.resource_name(culprits.resource);
    error.where = frame.resource_labels[culprits.resource].where;
  }
  if (culprits.pass == no_index) {
    error.message = fmt::format("resource '{}' {}", error.resource, predicate);
  } else {
    error.pass = frame.pass_name(culprits.pass);
    error.other = std::exchange(error.where, frame.pass_labels[culprits.pass].where);
    error.message = fmt::format("pass '{}' {}", error.pass, predicate);
  }
  if (culprits.other_pass != no_index) {
    error.other = frame.pass_labels[culprits.other_pass].where;
  }
  return Failure(std::move(error));
}

std::string describe(const Structure& frame, std::uint32_t resource, Range range) {
  const ImageShape& shape = frame.resources[resource].shape;
  return fmt::format("{}{}'{}'", describe_part("mip", range.first_mip, range.mip_count, shape.mips),
                     describe_part("layer", range.first_layer, range.layer_count, shape.layers),
                     frame.resource_name(resource));
}

}  // namespace weft::planning
