#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "demo.hpp"
#include "weft/glfw.hpp"

namespace demo {

namespace {

/// Feeds ImGui from a window's events.
class Input {
 public:
  explicit Input(GLFWwindow* handle) : handle_(handle) {
    glfwSetWindowUserPointer(handle, this);
    glfwSetMouseButtonCallback(handle, [](GLFWwindow* window, int button, int action, int /*modifiers*/) {
      if (button < ImGuiMouseButton_COUNT) {
        of(window).clicks_.push_back({button, action == GLFW_PRESS, of(window).cursor_});
      }
    });
    glfwSetCursorPosCallback(handle, [](GLFWwindow* window, double x, double y) {
      of(window).cursor_ = {static_cast<float>(x), static_cast<float>(y)};
    });
    glfwSetScrollCallback(
        handle, [](GLFWwindow*, double /*x*/, double y) { ImGui::GetIO().MouseWheel += static_cast<float>(y); });
    glfwSetCharCallback(handle, [](GLFWwindow*, unsigned character) { ImGui::GetIO().AddInputCharacter(character); });
    glfwSetKeyCallback(handle, [](GLFWwindow* window, int key, int /*code*/, int action, int /*modifiers*/) {
      of(window).on_key(key, action);
    });
    for (const auto& [imgui, glfw] : {std::pair{ImGuiKey_Tab, GLFW_KEY_TAB},
                                      {ImGuiKey_LeftArrow, GLFW_KEY_LEFT},
                                      {ImGuiKey_RightArrow, GLFW_KEY_RIGHT},
                                      {ImGuiKey_Home, GLFW_KEY_HOME},
                                      {ImGuiKey_End, GLFW_KEY_END},
                                      {ImGuiKey_Delete, GLFW_KEY_DELETE},
                                      {ImGuiKey_Backspace, GLFW_KEY_BACKSPACE},
                                      {ImGuiKey_Enter, GLFW_KEY_ENTER},
                                      {ImGuiKey_Escape, GLFW_KEY_ESCAPE}}) {
      ImGui::GetIO().KeyMap[imgui] = glfw;
    }
    double x = 0;
    double y = 0;
    glfwGetCursorPos(handle, &x, &y);
    cursor_ = {static_cast<float>(x), static_cast<float>(y)};
  }
  Input(const Input&) = delete;
  Input(Input&&) = delete;
  Input& operator=(const Input&) = delete;
  Input& operator=(Input&&) = delete;
  ~Input() = default;

  /// Call it before each frame.
  void update(renderer::Settings& settings) {
    ImGuiIO& io = ImGui::GetIO();
    int width = 0;
    int height = 0;
    glfwGetWindowSize(handle_, &width, &height);
    io.DisplaySize = {static_cast<float>(width), static_cast<float>(height)};
    const double now = glfwGetTime();
    io.DeltaTime = std::max(static_cast<float>(now - std::exchange(time_, now)), 1e-6F);
    io.KeyShift = io.KeysDown[GLFW_KEY_LEFT_SHIFT] || io.KeysDown[GLFW_KEY_RIGHT_SHIFT];
    io.KeyCtrl = io.KeysDown[GLFW_KEY_LEFT_CONTROL] || io.KeysDown[GLFW_KEY_RIGHT_CONTROL];
    // ImGui sees one state a frame, so slow frames would lose quick clicks if they did not wait their turn.
    io.MousePos = clicks_.empty() ? cursor_ : clicks_.front().at;
    if (!clicks_.empty()) {
      io.MouseDown[clicks_.front().button] = clicks_.front().down;
      clicks_.pop_front();
    }
    if (std::exchange(toggles_ui_, false)) {
      settings.set_shown(renderer::Effect::ui, !settings.shows(renderer::Effect::ui));
    }
  }

 private:
  struct Click {
    int button;
    bool down;
    ImVec2 at;
  };

  static Input& of(GLFWwindow* window) { return *static_cast<Input*>(glfwGetWindowUserPointer(window)); }

  void on_key(int key, int action) {
    if (key != GLFW_KEY_UNKNOWN) {
      ImGui::GetIO().KeysDown[key] = action != GLFW_RELEASE;
    }
    toggles_ui_ ^= key == GLFW_KEY_F1 && action == GLFW_PRESS;
    if (key == GLFW_KEY_ESCAPE && action == GLFW_PRESS && !ImGui::GetIO().WantTextInput) {
      glfwSetWindowShouldClose(handle_, GLFW_TRUE);
    }
  }

  GLFWwindow* handle_;
  double time_ = glfwGetTime();
  ImVec2 cursor_;
  std::deque<Click> clicks_;
  bool toggles_ui_ = false;
};

weft::Status run(weft::Gpu& gpu, Demo& demo, const Options& options, GLFWwindow* handle) {
  const weft::Window window = weft::glfw::window(gpu, handle);
  Input input(handle);
  const renderer::Settings& settings = demo.controls.inputs.settings;
  std::string title;
  demo.live = true;
  for (std::uint32_t i = 0; i != options.frames && weft::glfw::poll(window, handle); ++i) {
    input.update(demo.controls.inputs.settings);
    weft::Size size;
    weft::Status status = demo.draw([&](weft::Frame& frame) {
      const weft::Image screen = frame.acquire(window);
      size = frame.describe(screen).size;
      return screen;
    });
    if (!status) {
      return status;
    }
    const std::string drawn =
        fmt::format("Weft: {}, {}x MSAA, {}x{}", renderer::view_mode_names[static_cast<std::size_t>(settings.view)],
                    settings.samples, size.width, size.height);
    if (std::exchange(title, drawn) != drawn) {
      glfwSetWindowTitle(handle, title.c_str());
    }
  }
  return demo.finish();
}

}  // namespace

weft::Status run_in_window(weft::Gpu& gpu, Demo& demo, const Options& options) {
  if (glfwInit() == GLFW_FALSE) {
    fmt::print("There is no display, so the picture goes to a file.\n");
    return run_headless(gpu, demo, options);
  }
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  GLFWwindow* handle = glfwCreateWindow(static_cast<int>(options.size.width), static_cast<int>(options.size.height),
                                        "Weft", nullptr, nullptr);
  weft::Status status = handle != nullptr
                            ? run(gpu, demo, options, handle)
                            : failure(weft::ErrorCode::surface_lost, "cannot open a window; try --headless");
  glfwTerminate();
  return status;
}

}  // namespace demo
