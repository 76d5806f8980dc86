#include "jit/inspect/gdb/gdb.h"

#include <dlfcn.h>

#include <memory>

#include "jit/inspect/common/code_table.h"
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

GdbDescriptor& descriptor() {
  static GdbDescriptor* const found = first_definition("__jit_debug_descriptor", &__jit_debug_descriptor);
  return *found;
}

class Registration {
 public:
  explicit Registration(Bytes file)
      : file_(std::move(file)), entry_{descriptor().first, nullptr, file_.view().data(), file_.size()} {
    if (entry_.next != nullptr) entry_.next->previous = &entry_;
    descriptor().first = &entry_;
    notify(GdbDescriptor::Action::Register);
  }
  ~Registration() {
    (entry_.previous != nullptr ? entry_.previous->next : descriptor().first) = entry_.next;
    if (entry_.next != nullptr) entry_.next->previous = entry_.previous;
    notify(GdbDescriptor::Action::Unregister);
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

 private:
  void notify(GdbDescriptor::Action action) {
    static const auto breakpoint = first_definition("__jit_debug_register_code", &__jit_debug_register_code);
    descriptor().action = action;
    descriptor().changed = &entry_;
    breakpoint();
  }

  Bytes file_;
  GdbEntry entry_;
};

void add(const CodeMap& code, const Bytes& frame) {
  struct RegisteredCode {
    const uint8_t* start;
    uint32_t size;
    std::unique_ptr<Registration> registration{};
  };
  static auto& registered = *new CodeTable<RegisteredCode>;
  RegisteredCode& entry = registered.add({code.start, code.size});
  entry.registration = std::make_unique<Registration>(symbol_file(code, frame));
}

}  // namespace

void register_with_gdb(const CodeMap& region) { add(region, dwarf::region_frame(region)); }
void register_with_gdb(const RoutineFrame& routine) { add(CodeMap::of(routine), dwarf::routine_frame(routine)); }

void register_stubs_with_gdb() {
  new Registration(unwinding_file(dwarf::borrowed_frame(vm::stub_code(), vm::landmarks().inside_interpreter)));
}

}  // namespace tj::jit
