# What the module is built from, and how. CMake reads this file too, so it holds only lines of NAME = WORDS.

# Every .cpp file in or below these.
SOURCE_FOLDERS = ext ir jit vm

RELEASE_FLAGS = -O2 -DNDEBUG
VISIBILITY_FLAGS = -fvisibility=hidden -fvisibility-inlines-hidden
SECTION_FLAGS = -ffunction-sections -fdata-sections
DEFINITIONS = -DASMJIT_STATIC
# The stubs and compiled code are not fit for CET: they have no ENDBR, and an exit returns to an address that it pushed.
# The linker marks the module as fit only if every object is. These flags follow the user's for ext and vm, and for the
# link, which makes the objects under LTO.
ENGINE_FLAGS = -fcf-protection=none

# Debian's libasmjit.a is not position-independent: it links only with its symbols hidden and `stderr` wrapped.
MODULE_LINK_FLAGS = -Wl,--exclude-libs,ALL -Wl,--wrap=stderr -Wl,--gc-sections
# The linker's version script.
EXPORTS_FILE = packaging/exports.map
# Loading the shared C++ library would double what the module adds to PHP's start-up.
STATIC_RUNTIME_FLAGS = -static-libstdc++ -static-libgcc
