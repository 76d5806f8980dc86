// What compiled code shares with the runtime: cells that it reads, and caches that it fills.
//
// Rule: code is never patched. Whatever may change after it is emitted, such as the code of a callee, is read from a
// cell. So a region can be replaced, or dropped, while its callers go on running.
#pragma once

#include <cstdint>

#include "jit/profile/profile.h"
#include "vm/bytecode/bindings.h"
#include "vm/helpers/drivers.h"

namespace tj::jit {

struct Root;

// A user function, to be called in a given shape by code that does not know which it is.
struct CallTarget {
  const void* code;              // the cell of vm::CompiledEntries::find_callee
  const vm::Function* function;  // null for a closure
  const vm::Class* scope;
  Root* root;
};

// A question about a class, whose answer compiled code finds in the class cache. 0 is no, or "ask the engine".
struct Query {
  enum class Kind : uint8_t {
    IsInstance,      // of `subject`
    Accepts,         // `subject` is a type's declaration
    PropertyOffset,  // of `name`
    SameProperty,    // whether `name` is the property declared by `subject`
    SameMethod,      // whether `name` is the method `subject`
    SameStatic,      // the same for a call on the class
    SameCreation,    // whether `new` has only to copy the defaults, and to call the constructor `subject`
    Method,          // the CallTarget of `name`
    FoundMethod,     // the CallTarget of a method; the key is the method rather than a class
    Function,        // the same for any function or method, whose frame the engine has pushed
    Closure,         // the CallTarget of a closure; the key is its oplines rather than a class
  };

  Kind kind;
  const void* subject = nullptr;
  const vm::String* name = nullptr;
  const vm::Class* scope = nullptr;
  vm::CallShape shape{};
  uint32_t frame_bytes = 0;  // the most that a target may need

  auto operator<=>(const Query&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 for a pointer
};

// The answer for a key is in the entry at (key ^ salt) & kMask, if that has the key. Each query has its own salt, so
// the same key in the same entry means the same query.
struct ClassCacheEntry {
  static constexpr uint32_t kCount = 1 << 14;
  static constexpr int64_t kMask = (kCount - 1) * 16;

  const void* key;
  uint64_t answer;
};

struct CachedQuery {
  Query query;
  uint32_t salt;
  bool is_lasting;
};

// Where lasting code finds what a name means in this request. With `expected`, the cell stays null unless the name is
// bound to just that.
struct BindingCell {
  vm::Binding binding;
  const void* expected;
  const void** cell;
};

// Each of these gives null if it has run out of room.
class Linker {
 public:
  virtual ~Linker() = default;

  // Holds the code that runs the function from the end of its RECV run.
  virtual const void* const* body_cell(Profile& profile) = 0;
  virtual const CallTarget* call_target(Profile& profile, const Callee& callee, uint32_t argument_count) = 0;
  // Holds the address of a closure's oplines until they are freed, and from then on one that no oplines have.
  virtual const void* const* identity_cell(Profile& profile) = 0;
  // For lasting code; see resolve_binding().
  virtual const BindingCell* binding_cell(const vm::Binding& binding, const void* expected) = 0;
  virtual const CachedQuery* cached(const Query& query) = 0;
  virtual const ClassCacheEntry* class_cache() = 0;
  // Changes when all code that exists is no longer to be trusted.
  virtual const uint32_t* generation() = 0;
  // Room for a built-in's frame, which no PHP code ever sees.
  virtual const void* scratch_frame() = 0;

  virtual bool outlives_request(const void* cell) const = 0;
};

// Called by compiled code for a cell that is null. Fills it, unless the name is not bound as expected.
const void* resolve_binding(const BindingCell* binding);

// Called by compiled code on a miss. `function` is for a Closure query.
uint64_t answer_query(const CachedQuery* query, const void* key, const vm::Function* function);

// Does what vm::run_with_callee() does, and now and then asks whether the calling region is worth its nested calls.
const vm::Opline* run_nested(vm::Frame* frame, const vm::Opline* opline);

}  // namespace tj::jit
