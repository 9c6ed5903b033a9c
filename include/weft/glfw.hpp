#pragma once

// Windows from GLFW 3.3 or later, on X11, Wayland and Win32. This header is optional: a program that includes it links
// GLFW itself, and creates its windows with `glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API)`.

#ifndef GLFW_INCLUDE_NONE
#define GLFW_INCLUDE_NONE
#endif
#include <GLFW/glfw3.h>

#include <cstdint>

#include "weft/gpu.hpp"

// These agree with <GLFW/glfw3native.h>, which would bring in the macros of Xlib or Windows.
#if defined(_WIN32)
struct HWND__;
struct HINSTANCE__;
extern "C" {
GLFWAPI HWND__* glfwGetWin32Window(GLFWwindow* window);
__declspec(dllimport) HINSTANCE__* __stdcall GetModuleHandleW(const wchar_t* name);
}
#elif defined(__ELF__)
struct _XDisplay;
struct wl_display;
struct wl_surface;
extern "C" {
// Weak, because a build of GLFW has only the functions of the platforms that it serves.
[[gnu::weak]] _XDisplay* glfwGetX11Display();
[[gnu::weak]] unsigned long glfwGetX11Window(GLFWwindow* window);
[[gnu::weak]] wl_display* glfwGetWaylandDisplay();
[[gnu::weak]] wl_surface* glfwGetWaylandWindow(GLFWwindow* window);
}
#else
#error "weft/glfw.hpp serves X11, Wayland and Win32. Elsewhere, fill in a weft::Surface yourself."
#endif

namespace weft::glfw {

/// The surface of a GLFW window. On GLFW's null platform, which shows nothing, its kind is `none`.
inline Surface surface(GLFWwindow* handle) {
#if defined(_WIN32)
  return {Surface::Kind::win32, GetModuleHandleW(nullptr),
          reinterpret_cast<std::uintptr_t>(glfwGetWin32Window(handle))};
#else
#ifdef GLFW_PLATFORM_WAYLAND
  const bool wayland = glfwGetPlatform() == GLFW_PLATFORM_WAYLAND;
  const bool x11 = glfwGetPlatform() == GLFW_PLATFORM_X11;
#else
  const bool wayland = glfwGetWaylandDisplay != nullptr;
  const bool x11 = glfwGetX11Display != nullptr;
#endif
  if (wayland) {
    return {Surface::Kind::wayland, glfwGetWaylandDisplay(),
            reinterpret_cast<std::uintptr_t>(glfwGetWaylandWindow(handle))};
  }
  return x11 ? Surface{Surface::Kind::xlib, glfwGetX11Display(), glfwGetX11Window(handle)} : Surface{};
#endif
}

/// The size of a GLFW window in pixels. It is 0 by 0 while the window is minimised.
inline Extent size(GLFWwindow* handle) {
  int width = 0;
  int height = 0;
  if (glfwGetWindowAttrib(handle, GLFW_ICONIFIED) == GLFW_FALSE) {
    glfwGetFramebufferSize(handle, &width, &height);
  }
  return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

/// A swapchain for a GLFW window, which must outlive it. Of `desc`, the surface and the size are filled in.
inline Window window(const Gpu& gpu, GLFWwindow* handle, WindowDesc desc = {}) {
  const Extent pixels = size(handle);
  desc.surface = surface(handle);
  desc.width = pixels.width;
  desc.height = pixels.height;
  return gpu.window(desc);
}

/// Handles GLFW's events, and sleeps while the window is minimised. It gives false once the user has asked to close it.
inline bool poll(GLFWwindow* handle) {
  glfwPollEvents();
  while (glfwWindowShouldClose(handle) == GLFW_FALSE) {
    if (const Extent pixels = size(handle); pixels.width > 0 && pixels.height > 0) {
      return true;
    }
    glfwWaitEvents();
  }
  return false;
}

/// The same, and tells `window` its size: `while (weft::glfw::poll(window, handle)) { ... }`.
inline bool poll(const Window& window, GLFWwindow* handle) {
  const bool open = poll(handle);
  const Extent pixels = size(handle);
  window.resize(pixels.width, pixels.height);
  return open;
}

}  // namespace weft::glfw
