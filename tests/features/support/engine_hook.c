// An extension that hooks the engine in the way that a macro names, and changes nothing that a script does.
#include <php.h>
#include <SAPI.h>
#include <zend_observer.h>

#if defined(EXECUTOR) || defined(LATE_EXECUTOR) || defined(PROFILER) || defined(SWITCHED_EXECUTOR)
static void execute(zend_execute_data* frame) { execute_ex(frame); }
#elif defined(INTERNAL_EXECUTOR)
static void execute(zend_execute_data* frame, zval* result) { execute_internal(frame, result); }
#elif defined(OPCODE_HANDLER)
static int dispatch(zend_execute_data* frame) { return ZEND_USER_OPCODE_DISPATCH; }
#elif defined(OBSERVER)
static zend_observer_fcall_handlers observe(zend_execute_data* frame) { return (zend_observer_fcall_handlers){0}; }
#elif defined(NO_EXECUTABLE_MEMORY) || defined(HUGE_PAGES)
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void filter_system_calls(struct sock_filter* rules, unsigned short count) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) != 0) fputs("no seccomp", stderr);
}
#endif

#if defined(NO_EXECUTABLE_MEMORY)
// For this process, what systemd's MemoryDenyWriteExecute does to mprotect().
static void refuse_executable_memory(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  filter_system_calls(rules, sizeof rules / sizeof *rules);
}
#elif defined(HUGE_PAGES)
enum { kHugePageMask = (2 << 20) - 1 };

// Opcache's memory is the first shared mapping that is larger than a huge page.
static bool find_opcache(uintptr_t* first, uintptr_t* end) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[PATH_MAX], sharing;
  bool found = false;
  while (!found && fgets(line, sizeof line, maps)) {
    found = sscanf(line, "%lx-%lx %*3c%c", first, end, &sharing) == 3 && sharing == 's' &&
            *end - *first > kHugePageMask && *first >> 32 == *end >> 32;
  }
  fclose(maps);
  return found;
}

// Makes mprotect() treat opcache's memory as it treats huge pages, which few machines have set aside.
// The memory need not be aligned, so opcache's own calls, which name its first byte, are let through.
static void imitate_huge_pages(void) {
  uintptr_t first, end;
  if (!find_opcache(&first, &end)) {
    fputs("no shared memory", stderr);
    return;
  }
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 9),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0]) + sizeof(uint32_t)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first >> 32, 0, 7),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)first, 0, 5),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)end, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, kHugePageMask, 2, 0),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, kHugePageMask, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  filter_system_calls(rules, sizeof rules / sizeof *rules);
}
#endif

static zend_result start_module(int type, int module_number) {
#if defined(EXECUTOR)
  zend_execute_ex = execute;
#elif defined(SWITCHED_EXECUTOR)
  // As pcov does.
  zend_long is_enabled = 0;
  cfg_get_long("engine_hook.enabled", &is_enabled);
  if (is_enabled) zend_execute_ex = execute;
#elif defined(INTERNAL_EXECUTOR)
  zend_execute_internal = execute;
#elif defined(OPCODE_HANDLER)
  zend_set_user_opcode_handler(ZEND_ECHO, dispatch);
#elif defined(OBSERVER)
  zend_observer_fcall_register(observe);
#elif defined(NO_EXECUTABLE_MEMORY)
  refuse_executable_memory();
#endif
  return SUCCESS;
}

static zend_result start_request(int type, int module_number) {
#if defined(LATE_EXECUTOR)
  zend_execute_ex = execute;
#elif defined(PROFILER)
  // As SPX does for the requests that ask for it.
  if (SG(request_info).query_string && strstr(SG(request_info).query_string, "profile")) zend_execute_ex = execute;
#elif defined(HUGE_PAGES)
  imitate_huge_pages();
#endif
  return SUCCESS;
}

static zend_result end_request(int type, int module_number) {
#if defined(PROFILER)
  zend_execute_ex = execute_ex;
#endif
  return SUCCESS;
}

static zend_result after_request(void) {
#if defined(LATE_REPORTER)
  // As an agent does that names its report after the request.
  const char* query = sapi_module.getenv(ZEND_STRL("QUERY_STRING"));
  FILE* report = fopen(Z_STRVAL_P(cfg_get_entry(ZEND_STRL("engine_hook.report"))), "a");
  fprintf(report, "[%s]", query ? query : "gone");
  fclose(report);
#endif
  return SUCCESS;
}

#if defined(PROFILER)
static ZEND_FUNCTION(start_profiling) { zend_execute_ex = execute; }

ZEND_BEGIN_ARG_INFO(no_arguments, 0)
ZEND_END_ARG_INFO()
#endif

static const zend_function_entry functions[] = {
#if defined(PROFILER)
    ZEND_FE(start_profiling, no_arguments)
#endif
    ZEND_FE_END,
};

static zend_module_entry engine_hook_module_entry = {
    STANDARD_MODULE_HEADER, "engine_hook", functions, start_module, NULL, start_request, end_request, NULL, "1",
    NO_MODULE_GLOBALS, after_request, STANDARD_MODULE_PROPERTIES_EX,
};

ZEND_GET_MODULE(engine_hook)
