// Preloaded ahead of AddressSanitizer's runtime, so that a PHP built without it can load the sanitizer build.
#include <dlfcn.h>

#include <clocale>
#include <cstdlib>

// PHP opens extensions with RTLD_DEEPBIND. That would bypass the sanitizer's malloc, so the runtime refuses it.
extern "C" void* dlopen(const char* file, int mode) noexcept {
  const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  return next(file, mode & ~RTLD_DEEPBIND);
}

// The runtime starts at the first malloc. If a library's constructor makes that call from inside newlocale (p11-kit
// does), the start-up takes glibc's locale lock a second time and PHP hangs at exit. So allocate before that.
extern "C" locale_t newlocale(int mask, const char* locale, locale_t base) noexcept {
  void* volatile block = std::malloc(1);
  std::free(block);
  const auto next = reinterpret_cast<decltype(&newlocale)>(dlsym(RTLD_NEXT, "newlocale"));
  return next(mask, locale, base);
}
