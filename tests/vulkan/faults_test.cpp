// Each Vulkan call that can fail is made to fail, in turn, in a program that uses all of the executor.

#include <gmock/gmock.h>

#include <array>
#include <optional>
#include <set>

#include "support/result_matchers.hpp"
#include "support/temp_folder.hpp"
#include "vulkan/mock_driver.hpp"
#include "vulkan/shaders.hpp"

namespace weft::test {
namespace {

using testing::IsEmpty;

constexpr std::array<std::uint32_t, 16> sixteen_words{};

/// A renderer that goes on after each error, as far as the documentation says that it can.
class Program {
 public:
  Program(Gpu gpu, std::vector<Error>& errors) : gpu_(std::move(gpu)), errors_(&errors) {}

  /// Whether the frame ran.
  bool run_frame() {
    load();
    const std::uint32_t size = frames_++ < 6 ? 16 : 24;
    window_.resize(size, size);
    Readback ticket;
    Frame frame = gpu_.frame();
    declare(frame, ticket);
    const Status submitted = frame.submit();
    if (!submitted && submitted.error().code == ErrorCode::surface_lost) {
      window_ = {};
    }
    return note(submitted) && (frames_ % 2 == 0 || note(ticket.wait()));
  }

  bool finish() { return note(gpu_.graph().wait()) && note(gpu_.wait_idle()); }

 private:
  template <class T>
  bool note(const Result<T>& result) {
    if (!result) {
      errors_->push_back(result.error());
    }
    return result.has_value();
  }

  /// Makes `object` anew if it is missing or says that it has failed. Gives whether it did.
  template <class T, class Make>
  bool keep(T& object, Make make) {
    if (object && note(object.status())) {
      return false;
    }
    object = {};
    object = make();
    return note(object.status());
  }

  void load() {
    const ImageDesc desc{.format = Format::rgba8_unorm, .size = {4, 4}, .mips = all_mips};
    keep(window_, [&] { return gpu_.window({.surface = MockDriver::surface()}); });
    keep(count_, [&] { return gpu_.kernel({.shader = Shader::glsl(count_shader)}); });
    keep(tint_, [&] { return gpu_.pipeline({.fragment = Shader::glsl(tint_shader)}); });
    keep(fixed_, [&] { return gpu_.static_buffer("fixed", sixteen_words); });
    keep(totals_, [&] { return gpu_.buffer("totals", sizeof(sixteen_words)); });
    keep(texture_, [&] { return gpu_.texture("texture", desc, sixteen_words); });
    if (keep(table_, [&] { return gpu_.texture_table(); })) {
      note(table_.add(texture_));
    }
  }

  void declare(Frame& frame, Readback& ticket) {
    Image screen = frame.acquire(window_);
    Buffer numbers = frame.buffer("numbers", sizeof(sixteen_words));
    Buffer copied = frame.buffer("copied", sizeof(sixteen_words));
    Buffer totals = frame.import(totals_);
    HistoryImages past = frame.history("past", history_, {.format = Format::rgba16_float, .size = relative(screen)});
    frame.dispatch("count", count_, {{"numbers", overwrite(numbers)}, {"first", frames_}},
                   {.groups = Extent{}, .async = true});
    frame.pass("fetch", {.kind = PassKind::copy, .async = true}, {{copied, Access::copy_dst}},
               [this, copied](Commands& commands) { commands.copy(fixed_, copied); });
    frame.raster("scene", {.color = {{past.current, clear()}}, .depth = clear_depth(), .samples = 4}, {{"gain", 1.0F}},
                 [this](Draw& draw) {
                   draw.pipeline(tint_);
                   draw.bind({{"source", texture_}});
                   draw.draw(3);
                 });
    frame.keep(past.current);
    frame.fullscreen("tint", tint_, screen, {{"source", past.current}, {"gain", 2.0F}});
    frame.copy("first half", numbers, totals, {.bytes = 32});
    frame.copy("second half", copied, totals, {.to = 32, .bytes = 32});
    frame.upload("one word", totals, bytes_of(frames_));
    ticket = frame.readback("result", totals);
  }

  Gpu gpu_;
  std::vector<Error>* errors_;
  std::uint32_t frames_ = 0;
  Window window_;
  Kernel count_;
  Pipeline tint_;
  StaticBuffer fixed_;
  LastingBuffer totals_;
  Texture texture_;
  TextureTable table_;
  History history_;
};

struct Outcome {
  std::vector<Error> errors;
  bool struck = false;
  bool opened = false;
  bool recovered = false;  ///< Frames ran after the fault.
  std::set<std::string> violations;
  std::multiset<std::string> leaks;
  std::map<std::string, std::uint32_t, std::less<>> calls;
};

class Faults : public testing::TestWithParam<bool> {
 protected:
  Outcome run(const Fault& fault) {
    MockDriver driver;
    driver.fault = fault;
    // Two devices that differ in every way in which the executor takes another path.
    driver.devices[0].present_fences = GetParam();
    driver.devices[0].lazy_memory = GetParam();
    vulkan::CreateOptions vulkan{.loader = MockDriver::loader};
    if (GetParam()) {
      vulkan.allocator = vulkan::plain_allocator;
    }
    const GpuOptions options{.debug_names = true,
                             .cache_directory = cache_.path(),
                             .log = [](Severity, std::string_view) {},
                             .graph = {.plan = {.force_async = true}, .profile = Profile::passes}};
    Outcome outcome;
    if (Result<Gpu> gpu = vulkan::create(options, vulkan)) {
      outcome.opened = true;
      Program program(std::move(*gpu), outcome.errors);
      for (int i = 0; i < 8; ++i) {
        program.run_frame();
      }
      program.finish();
      outcome.recovered = !lift_fault(driver) || (program.run_frame() && program.run_frame() && program.finish());
    } else {
      outcome.errors.push_back(gpu.error());
    }
    outcome.struck = driver.fault_struck;
    outcome.violations = driver.gpu.violations;
    outcome.leaks = driver.gpu.alive();
    outcome.calls = driver.calls;
    return outcome;
  }

  /// Fails each call to one of `functions`, or to any if there are none, and checks that nothing is lost or misused.
  template <class Check>
  void fail_each(const std::set<std::string>& functions, VkResult result, Check check, bool lasts = false) {
    const Outcome clean = run({});
    std::uint32_t struck = 0;
    for (const auto& [function, calls] : clean.calls) {
      for (std::uint32_t i = 0; i < calls && (functions.empty() || functions.contains(function)); ++i) {
        if (function == "vkGetPhysicalDeviceImageFormatProperties" && i > 0 && i + 30 < calls) {
          continue;  // One loop over all formats, when the device is opened.
        }
        SCOPED_TRACE(function + " fails after " + std::to_string(i) + " calls");
        const Outcome outcome = run({function, i, result, lasts});
        struck += outcome.struck ? 1 : 0;
        EXPECT_THAT(outcome.violations, IsEmpty());
        EXPECT_THAT(outcome.leaks, IsEmpty());
        if (outcome.struck) {
          check(function, outcome);
        }
      }
    }
    EXPECT_GT(struck, functions.empty() ? 200 : functions.size());
  }

  static void expect_errors(const Outcome& outcome, ErrorCode code) {
    for (const Error& error : outcome.errors) {
      EXPECT_TRUE(fails_with(Status(tl::unexpected(error)), code, {"VK_ERROR_"}));
    }
  }

 private:
  /// Ends a fault that lasts, and gives whether it has struck.
  static bool lift_fault(MockDriver& driver) {
    const std::lock_guard lock(driver.mutex);
    driver.fault.lasts = false;
    return driver.fault_struck;
  }

  TempFolder cache_;
};

TEST_P(Faults, TheProgramUsesEveryFunctionThatCanFail) {
  const Outcome outcome = run({});
  EXPECT_THAT(outcome.errors, IsEmpty()) << outcome.errors[0].text();
  EXPECT_THAT(outcome.violations, IsEmpty());
  EXPECT_THAT(outcome.leaks, IsEmpty());
  // Only validation needs the first two.
  std::set<std::string> unused{"vkEnumerateInstanceLayerProperties", "vkCreateDebugUtilsMessengerEXT"};
  if (!GetParam()) {
    unused.insert({"vkCreateFence", "vkGetFenceStatus", "vkResetFences", "vkWaitForFences"});
  }
  const auto check = [&]<class Return, class... Arguments>(const char* name, Return(VKAPI_PTR*)(Arguments...)) {
    if (std::is_same_v<Return, VkResult>) {
      EXPECT_NE(outcome.calls.contains(name), unused.contains(name)) << name;
    }
  };
#define CHECK_FUNCTION(name) check(#name, PFN_##name{});
  WEFT_VK_ALL(CHECK_FUNCTION)
}

TEST_P(Faults, RunningOutOfMemoryIsReportedAndTheNextFramesRun) {
  // Without the first three, a name, a cache or a time is missing. The others only ask or wait, and have fallbacks.
  const std::set<std::string> harmless{
      "vkSetDebugUtilsObjectNameEXT", "vkGetPipelineCacheData", "vkGetQueryPoolResults",
      "vkGetSemaphoreCounterValue",   "vkWaitSemaphores",       "vkWaitForFences"};
  const Outcome clean = run({});
  fail_each({}, VK_ERROR_OUT_OF_HOST_MEMORY, [&](const std::string& function, const Outcome& outcome) {
    expect_errors(outcome, ErrorCode::out_of_memory);
    const bool retried = outcome.calls.at(function) > clean.calls.at(function);
    EXPECT_TRUE(!outcome.errors.empty() || retried || harmless.contains(function));
    EXPECT_TRUE(outcome.recovered || !outcome.opened);
  });
}

TEST_P(Faults, FramesFailWhileMemoryStaysShortAndRunOnceItIsBack) {
  const auto check = [&](const std::string&, const Outcome& outcome) {
    expect_errors(outcome, ErrorCode::out_of_memory);
    EXPECT_FALSE(outcome.errors.empty());
    EXPECT_TRUE(outcome.recovered);
  };
  fail_each({"vkAllocateMemory", "vkCreateImage", "vkCreateShaderModule", "vkCreateGraphicsPipelines"},
            VK_ERROR_OUT_OF_DEVICE_MEMORY, check, true);
}

TEST_P(Faults, ALostDeviceIsReportedAndCanBeClosed) {
  std::set<std::string> functions{"vkCreateDevice",
                                  "vkQueueSubmit2",
                                  "vkQueueWaitIdle",
                                  "vkWaitSemaphores",
                                  "vkGetSemaphoreCounterValue",
                                  "vkGetQueryPoolResults",
                                  "vkCreateSwapchainKHR",
                                  "vkAcquireNextImageKHR",
                                  "vkQueuePresentKHR",
                                  "vkGetFenceStatus",
                                  "vkWaitForFences"};
  fail_each(functions, VK_ERROR_DEVICE_LOST, [&](const std::string&, const Outcome& outcome) {
    expect_errors(outcome, ErrorCode::device_lost);
    // Only a loss while the program closes goes unreported.
    EXPECT_NE(outcome.errors.empty(), !outcome.recovered);
  });
}

TEST_P(Faults, ALostSurfaceIsReportedAndANewWindowWorks) {
  const std::set<std::string> functions{"vkGetPhysicalDeviceSurfaceSupportKHR",
                                        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR",
                                        "vkGetPhysicalDeviceSurfaceFormatsKHR",
                                        "vkGetPhysicalDeviceSurfacePresentModesKHR",
                                        "vkCreateSwapchainKHR",
                                        "vkAcquireNextImageKHR",
                                        "vkQueuePresentKHR"};
  fail_each(functions, VK_ERROR_SURFACE_LOST_KHR, [&](const std::string&, const Outcome& outcome) {
    expect_errors(outcome, ErrorCode::surface_lost);
    EXPECT_FALSE(outcome.errors.empty());
    EXPECT_TRUE(outcome.recovered);
  });
}

TEST_P(Faults, AnUnknownFailureIsADriverErrorAndTheNextFrameRuns) {
  const Outcome clean = run({});
  fail_each({"vkEndCommandBuffer"}, VK_ERROR_UNKNOWN, [&](const std::string& function, const Outcome& outcome) {
    expect_errors(outcome, ErrorCode::driver_error);
    // Uploads are tried again.
    EXPECT_TRUE(!outcome.errors.empty() || outcome.calls.at(function) > clean.calls.at(function));
    EXPECT_TRUE(outcome.recovered);
  });
}

TEST_P(Faults, AnOutdatedSwapchainIsReplacedWithoutAnError) {
  for (const VkResult result : {VK_ERROR_OUT_OF_DATE_KHR, VK_SUBOPTIMAL_KHR}) {
    fail_each({"vkAcquireNextImageKHR", "vkQueuePresentKHR"}, result, [&](const std::string&, const Outcome& outcome) {
      EXPECT_THAT(outcome.errors, IsEmpty());
      EXPECT_TRUE(outcome.recovered);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Mock, Faults, testing::Bool(),
                         [](const auto& each) { return each.param ? "WithFencesAndPlainMemory" : "WithoutFences"; });

}  // namespace
}  // namespace weft::test
