// The link redirects every use of `stderr` here, because asmjit's static library cannot reach a symbol in libc.
#include <cstdio>

extern "C" {
extern FILE* __real_stderr;
[[gnu::visibility("hidden")]] FILE* __wrap_stderr = __real_stderr;
}
