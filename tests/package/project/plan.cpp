// Uses the planner alone: of two passes that write a buffer each, the one whose buffer is transient is culled.

#include <array>
#include <weft/plan.hpp>

int main() {
  using weft::ResourceKind;
  const std::array<weft::ResourceDecl, 2> resources{
      {{.bytes = 4, .kind = ResourceKind::buffer, .flags = weft::ResourceFlags::imported},
       {.bytes = 4, .kind = ResourceKind::buffer}}};
  const std::array<weft::UseDecl, 2> uses{{{weft::Version::of(0, 0), {}, weft::Access::storage_write},
                                           {weft::Version::of(1, 0), {}, weft::Access::storage_write}}};
  const std::array<weft::PassDecl, 2> passes{{{.uses_end = 1}, {.uses_end = 2}}};
  const std::array<weft::Label, 2> labels{};

  weft::DeviceModel device;
  weft::Plan plan;
  const weft::Status status = weft::Planner().plan({resources, passes, uses, labels, labels}, device, {}, plan);
  return status && plan.culled == std::vector{1U} ? 0 : 1;
}
