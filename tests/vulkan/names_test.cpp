// What a tool such as RenderDoc is told.

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/result_matchers.hpp"
#include "vulkan/mock_driver.hpp"

namespace weft::test {
namespace {

std::vector<std::string>& heard() {
  static std::vector<std::string> events;
  return events;
}

VKAPI_ATTR VkResult VKAPI_CALL set_name(VkDevice /*device*/, const VkDebugUtilsObjectNameInfoEXT* info) {
  heard().push_back((info->objectType == VK_OBJECT_TYPE_IMAGE ? "image " : "other ") + std::string(info->pObjectName));
  return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer /*commands*/, const VkDebugUtilsLabelEXT* label) {
  heard().push_back("begin " + std::string(label->pLabelName));
}

VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer /*commands*/) { heard().emplace_back("end"); }

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL listening_loader(VkInstance instance, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkGetDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(
        +[](VkDevice /*device*/, const char* function) { return listening_loader(VK_NULL_HANDLE, function); });
  }
  return wanted == "vkSetDebugUtilsObjectNameEXT"   ? reinterpret_cast<PFN_vkVoidFunction>(set_name)
         : wanted == "vkCmdBeginDebugUtilsLabelEXT" ? reinterpret_cast<PFN_vkVoidFunction>(begin_label)
         : wanted == "vkCmdEndDebugUtilsLabelEXT"   ? reinterpret_cast<PFN_vkVoidFunction>(end_label)
                                                    : MockDriver::loader(instance, name);
}

std::vector<std::string> events_of_a_frame(bool debug_names) {
  const MockDriver driver;
  heard().clear();
  Gpu gpu = vulkan::create({.debug_names = debug_names}, {.loader = listening_loader}).value();
  Frame frame = gpu.frame();
  const Frame::Group group = frame.group("left eye");
  Image depth = frame.image("depth", {Format::d32_float, {8, 8}});
  frame.raster("prepass", {.depth = {depth, clear_depth()}, .side_effect = true});
  EXPECT_OK(frame.submit());
  return heard();
}

TEST(DebugNames, ReachTheDriverWithTheirGroups) {
  EXPECT_THAT(events_of_a_frame(true), testing::ElementsAre("image left eye/depth", "begin left eye/prepass", "end"));
}

TEST(DebugNames, AreNotGivenWhenOff) { EXPECT_THAT(events_of_a_frame(false), testing::IsEmpty()); }

}  // namespace
}  // namespace weft::test
