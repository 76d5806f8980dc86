// What compiled code takes for fixed, what can break it, and who notices.
//
// clang-format off
// | Taken for fixed                    | Broken by                             | Noticed by                           |
// |------------------------------------|---------------------------------------|--------------------------------------|
// | The oplines at an address          | Freeing an eval or an include         | HookEvents::on_code_freed            |
// |                                    | A restart of opcache                  | HookEvents::on_shared_code_flushed   |
// | What a class, function or constant | The next request                      | Binding cells, filled in each one    |
// | name means, once it is bound       |                                       |                                      |
// |                                    | An extension, for a constant that it  | Binding::resolve(), which leaves     |
// |                                    | defines in each request, such as SID  | those to the engine                  |
// | What an unqualified name means     | Another run-time cache for the same   | A guard on the cache's address, or   |
// |                                    | oplines: an include, a closure, a     | on its slot; see steady_cache_of()   |
// |                                    | trait's alias                         |                                      |
// | A built-in is the engine's own     | An extension that wraps its handler,  | own_handler(), and a guard after     |
// |                                    | at the start or later                 | anything that can run C code         |
// | A class's objects have the         | create_object, the class's default    | has_standard_handlers(), and         |
// | standard handlers                  | handlers, being an enum               | learn_handlers() for the others      |
// | A declared property is a plain     | unset(), a reference, a lazy object,  | The guard on the slot's tag; a guard |
// | slot                               | a subclass's hook                     | on the class's hooks                 |
// | Only its own oplines touch a       | compact(), extract(), $$name, include | Code::has_exposed_variables          |
// | function's variables               |                                       |                                      |
// |                                    | The default autoloader, whose file    | Precautions::exposes_variables       |
// |                                    | runs in its caller's variables        |                                      |
// | An interrupt can wait for the next | A profiler that samples at interrupts | Precautions::polls_everywhere        |
// | loop edge or native call           |                                       |                                      |
// |                                    | A delayed error at the memory limit   | A guard after each direct built-in   |
// | An array reports a suspect as it   | array_pop() and array_shift(), from   | report_moved_element()               |
// | lets go of it                      | PHP 8.4.27 on                         |                                      |
// | Nobody watches calls               | An observer                           | is_unobserved()                      |
// | The executor and the opcode        | A debugger or a profiler              | find_conflict(), for each request    |
// | handlers are the engine's          |                                       |                                      |
// | The C stack is the one last seen   | A fiber, or an extension's coroutine  | has_native_stack_room()              |
// | The layout of the engine's heap    | Another build or release; a custom    | examine_heap(); plain_heap(), at     |
// |                                    | heap                                  | each use                             |
// | The layout of a pattern's entry    | Another release                       | Matcher::kept_names(), at each use   |
// clang-format on
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "vm/layout/handles.h"
#include "vm/state/lazy.h"

namespace tj::vm {

// Each costs speed, so it is taken only once the thread shows the need. It then stays.
struct Precautions {
  bool exposes_variables = false;  // of every function
  bool polls_everywhere = false;   // that the interpreter looks for an interrupt

  uint32_t bits() const { return (exposes_variables ? 1 : 0) | (polls_everywhere ? 2 : 0); }
};

struct Assumptions {
  Precautions taken;
  int foreign_interrupts = 0;
  // These are the answers of own_handler(), which has to search a module's functions.
  Lazy<std::unordered_map<const Function*, const void*>> own_handlers;
};

struct Watchers {
  void (*on_precaution)() = nullptr;
  // The watchers have taken the places of these, and pass each call on to them.
  void (*next_interrupt_function)(Frame*) = nullptr;
  BuiltinHandler default_autoloader = nullptr;
  BuiltinHandler register_autoloader = nullptr;
  BuiltinHandler array_pop = nullptr;
  BuiltinHandler array_shift = nullptr;
  int (*collect_cycles)() = nullptr;
};

const Precautions& precautions();
// `on_precaution` runs when one is taken, which may be under compiled code.
void watch_assumptions(void (*on_precaution)());

// Gives the handler that it had; null if disable_functions has removed it.
BuiltinHandler wrap_builtin(std::string_view name, BuiltinHandler wrapper);

// Makes compiled code exit at its next loop edge.
void raise_interrupt();

// The handler with which a built-in function was registered, or null if it is no such function.
const void* own_handler(const Function* function);

// The frame's run-time cache, or null if that may be freed and its address used again within the request.
const void* const* steady_cache_of(const Frame* frame);
// The same for the calls of a function. It is also null before the first of those.
const void* const* steady_cache_of(const Function* function);

}  // namespace tj::vm
