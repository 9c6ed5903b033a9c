#include "weft/verify.hpp"

#include "verify/model.hpp"

namespace weft {

std::string_view to_string(ViolationKind kind) {
  constexpr std::array<std::string_view, 10> names{
      "malformed",   "wrong_contents",  "unordered_access", "missing_stage", "wrong_layout",
      "wrong_owner", "unordered_alias", "wrong_placement",  "missing_usage", "wrong_final_state"};
  return index_of(kind) < names.size() ? names[index_of(kind)] : "unknown";
}

std::vector<Violation> verify(const Structure& frame, DeviceModel& device, const Plan& plan) {
  return verifier::verify_in({}, frame, device, plan);
}

std::vector<Violation> verifier::verify_in(const Setting& setting, const Structure& frame, DeviceModel& device,
                                           const Plan& plan) {
  Model model{frame, device, plan, setting};
  if (resolve_frame(model) && check_shape(model) && check_scopes(model)) {
    model.cells = Cells(frame, model.uses, plan, setting);
    check_memory(model);
    if (!device.shared_image_states) {
      check_image_turns(model);
    }
    check_contents(model);
    check_synchronisation(model);
  }
  return model.findings.take();
}

}  // namespace weft
