#pragma once

// vkd3d's declarations of Direct3D 12. Its methods have Windows' calling convention. Include d3d12/api.hpp instead.

#include <vkd3d_windows.h>

// The next needs the types of the first.
#include <vkd3d_d3d12.h>

// It is spelled with `typeof`, which standard C++ lacks.
#undef __uuidof
#define __uuidof(type) __vkd3d_uuidof<type>()
