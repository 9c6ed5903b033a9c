#include "rhi/drivers.hpp"

#ifdef __linux__
#include <dlfcn.h>
#endif

namespace weft::rhi {

void keep_drivers_loaded() {
#ifdef __linux__
  // The driver's manifest names one or the other.
  for (const char* name : {"libGLX_nvidia.so.0", "libEGL_nvidia.so.0"}) {
    if (void* driver = dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
      dlclose(driver);
    }
  }
#endif
}

}  // namespace weft::rhi
