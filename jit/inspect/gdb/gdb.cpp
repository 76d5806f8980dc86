#include "jit/inspect/gdb/gdb.h"

#include <dlfcn.h>

#include <memory>
#include <optional>

#include "jit/inspect/common/code_table.h"
#include "jit/inspect/common/owners.h"
#include "jit/inspect/gdb/dwarf.h"
#include "jit/inspect/gdb/symbol_file.h"
#include "vm/abi/stubs.h"
#include "vm/bytecode/call_stack.h"

namespace tj::jit {

// These layouts and the two names are gdb's.
struct GdbEntry {
  GdbEntry* next;
  GdbEntry* previous;
  const char* file;
  uint64_t file_bytes;
};

struct GdbDescriptor {
  enum class Action : uint32_t { None, Register, Unregister };

  uint32_t version = 1;
  Action action = Action::None;
  GdbEntry* changed = nullptr;
  GdbEntry* first = nullptr;
};

extern "C" {
[[gnu::visibility("default")]] GdbDescriptor __jit_debug_descriptor;
[[gnu::visibility("default"), gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
}

namespace {

// PHP has the two symbols itself where opcache is built in, and gdb then reads no library's descriptor.
template <typename Item>
Item* first_definition(const char* name, Item* own) {
  void* found = dlsym(dlopen(nullptr, RTLD_LAZY), name);
  return found != nullptr ? reinterpret_cast<Item*>(found) : own;
}

GdbDescriptor& descriptor();
void stop_at_breakpoint();

}  // namespace

class GdbRegistration {
 public:
  explicit GdbRegistration(Bytes file)
      : file_(std::move(file)), entry_{descriptor().first, nullptr, file_.view().data(), file_.size()} {
    if (entry_.next != nullptr) entry_.next->previous = &entry_;
    descriptor().first = &entry_;
    notify(GdbDescriptor::Action::Register);
  }
  ~GdbRegistration() {
    (entry_.previous != nullptr ? entry_.previous->next : descriptor().first) = entry_.next;
    if (entry_.next != nullptr) entry_.next->previous = entry_.previous;
    notify(GdbDescriptor::Action::Unregister);
  }
  GdbRegistration(const GdbRegistration&) = delete;
  GdbRegistration& operator=(const GdbRegistration&) = delete;

 private:
  void notify(GdbDescriptor::Action action) {
    descriptor().action = action;
    descriptor().changed = &entry_;
    stop_at_breakpoint();
  }

  Bytes file_;
  GdbEntry entry_;
};

struct RegisteredCode {
  const uint8_t* start;
  uint32_t size;
  std::unique_ptr<GdbRegistration> registration{};
};

struct GdbInterface {
  GdbDescriptor* descriptor = first_definition("__jit_debug_descriptor", &__jit_debug_descriptor);
  void (*breakpoint)() = first_definition("__jit_debug_register_code", &__jit_debug_register_code);
  CodeTable<RegisteredCode> registered;
  std::optional<GdbRegistration> stubs;
};

namespace {

GdbDescriptor& descriptor() { return *inspected_process().gdb->descriptor; }
void stop_at_breakpoint() { inspected_process().gdb->breakpoint(); }

void add(const CodeMap& code, const Bytes& frame) {
  RegisteredCode& entry = inspected_process().gdb->registered.add({code.start, code.size});
  entry.registration = std::make_unique<GdbRegistration>(symbol_file(code, frame));
}

}  // namespace

void register_with_gdb(const CodeMap& region) { add(region, dwarf::region_frame(region)); }
void register_with_gdb(const RoutineFrame& routine) { add(CodeMap::of(routine), dwarf::routine_frame(routine)); }

void register_stubs_with_gdb() {
  std::optional<GdbRegistration>& stubs = inspected_process().gdb->stubs;
  if (!stubs) stubs.emplace(unwinding_file(dwarf::borrowed_frame(vm::stub_code(), vm::landmarks().inside_interpreter)));
}

}  // namespace tj::jit
