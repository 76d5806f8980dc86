// Preloaded into a server, it lets a test kill or stop a worker at any instruction of a chosen part of tracejit.
//
// The signal FIRST_ORDER + 2 * PLACE, or one more to stop, lays a breakpoint in that worker's copy of the module. From
// there the worker goes a random number of instructions further, writes "PID PLACE SIGNAL" to the log, and signals
// itself. $AMBUSH_PLACES has each place's offset in $AMBUSH_MODULE and its most instructions.
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

// A thread-safe PHP takes SIGRTMIN itself for its time limit.
#define FIRST_ORDER (SIGRTMIN + 1)

enum { kMostPlaces = 8, kBreakpoint = 0xcc, kTrapFlag = 0x100, kPageBytes = 4096 };

static struct {
  unsigned long offset;
  unsigned long most_steps;
} places[kMostPlaces];
static char module[4096];
static int log_file;

static uint8_t* module_start;
static uint8_t* breakpoint;
static uint8_t covered_byte;
static int order;
static unsigned long steps_left;

static void patch(uint8_t* address, uint8_t byte) {
  void* page = (void*)((uintptr_t)address / kPageBytes * kPageBytes);
  mprotect(page, kPageBytes, PROT_READ | PROT_WRITE);
  *address = byte;
  mprotect(page, kPageBytes, PROT_READ | PROT_EXEC);
}

static void on_order(int signal) {
  if (module_start == NULL || steps_left != 0) return;
  if (breakpoint != NULL) patch(breakpoint, covered_byte);
  order = signal - FIRST_ORDER;
  breakpoint = module_start + places[order / 2].offset;
  covered_byte = *breakpoint;
  patch(breakpoint, kBreakpoint);
}

static void on_trap(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  if (breakpoint != NULL) {
    patch(breakpoint, covered_byte);
    registers[REG_RIP] = (greg_t)breakpoint;
    registers[REG_EFL] |= kTrapFlag;
    breakpoint = NULL;
    steps_left = 1 + (__rdtsc() >> 4) % places[order / 2].most_steps;
  } else if (--steps_left == 0) {
    registers[REG_EFL] &= ~kTrapFlag;
    const int blow = order % 2 == 0 ? SIGKILL : SIGSTOP;
    char line[64];
    if (write(log_file, line, snprintf(line, sizeof line, "%d %d %d\n", getpid(), order / 2, blow)) > 0) raise(blow);
  }
}

static int note_if_module(struct dl_phdr_info* library, size_t size, void* unused) {
  if (strcmp(library->dlpi_name, module) == 0) module_start = (uint8_t*)library->dlpi_addr;
  return 0;
}

static void find_module(void) { dl_iterate_phdr(note_if_module, NULL); }

__attribute__((constructor)) static void start(void) {
  snprintf(module, sizeof module, "%s", getenv("AMBUSH_MODULE"));
  log_file = open(getenv("AMBUSH_LOG"), O_WRONLY | O_APPEND | O_CLOEXEC);
  struct sigaction action = {.sa_handler = on_order, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  char* rest = getenv("AMBUSH_PLACES");
  for (int place = 0; place < kMostPlaces && *rest != '\0'; ++place) {
    places[place].offset = strtoul(rest, &rest, 16);
    places[place].most_steps = strtoul(rest, &rest, 10);
    sigaction(FIRST_ORDER + 2 * place, &action, NULL);
    sigaction(FIRST_ORDER + 2 * place + 1, &action, NULL);
  }
  action.sa_sigaction = on_trap;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGTRAP, &action, NULL);
  pthread_atfork(NULL, NULL, find_module);
}
