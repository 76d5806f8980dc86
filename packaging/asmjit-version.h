// Stops the build at once if asmjit is of a release whose names the back end does not use. Both builds compile it.

#include <asmjit/x86.h>

#if !defined(ASMJIT_LIBRARY_VERSION) || ASMJIT_LIBRARY_VERSION < 0x010900 || ASMJIT_LIBRARY_VERSION >= 0x011100
#error "tracejit takes asmjit 1.9 to 1.16"
#endif
