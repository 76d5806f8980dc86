// The allocations that the escape pass has put off, at one point of its walk.
//
// An object is *sunk* while its count and its fields are only SSA values. It is *built*, in the code or by an exit,
// when something needs its address. Sunk objects never form a cycle, so a count of 0 is the only way for one to go.
#pragma once

#include "ir/analysis/edit.h"

namespace tj::ir {

// An offset from here on is in the block that the object points at, if it has its values in one.
inline constexpr int32_t kInnerBlock = 1 << 20;

struct Field {
  int32_t offset;
  Width width;
  AliasSet alias;
  Ref value;
};

struct SunkObject {
  Ref id;          // the allocation, or a phi of several
  Ref allocation;  // one like it
  Ref built{};
  int32_t count = 1;
  Vector<Field> fields{};  // by offset

  Field* field_at(int32_t offset);
};

// In the order of their allocation.
using SunkObjects = Vector<SunkObject>;

// What the walk knows of each SSA value, and the code that it emits for the objects. It changes no block.
class Sinker {
 public:
  struct Pointer {
    Ref id;  // none for any other value
    int32_t offset = 0;
  };
  struct Counted {
    Ref tag;
    Ref payload;
  };

  explicit Sinker(Graph& graph) : graph_(graph), replacements(graph), pointers_(graph.instr_count()) {}

  // What follows is about these objects, and appends to this code.
  void enter(SunkObjects& objects, Vector<Ref>& code) { objects_ = &objects, code_ = &code; }
  void set_origin(uint32_t origin) { origin_ = origin; }
  Ref emit(Instr instr, std::initializer_list<Ref> operands);

  void track(Ref value, Pointer pointer) { pointers_[value.id] = pointer; }
  Pointer pointer(Ref value) const;
  SunkObject* find(Ref id) const;
  // The object that the value points at or into, if that is sunk.
  SunkObject* sunk(Ref value) const;
  // Whether a field of a sunk object points at or into it.
  bool is_held(Ref id) const;
  bool reaches(const SunkObject& from, Ref id) const;

  // The value as ordinary code has it.
  Ref real(Ref value);
  // The bits of a field, for an access of the same size.
  Ref convert(const Field& field, Width width);
  void build(SunkObject& object);
  // Forgets an object whose count is 0, and lists what it held that is not sunk.
  void destroy(Ref id, Vector<Counted>& held);
  // A snapshot that builds every sunk object, and queues these releases. The same one if there is nothing to add.
  SnapshotId snapshot(SnapshotId original, std::span<const Counted> releases = {});

  // The offset of the pointer to the inner block, or 0.
  int32_t inner_pointer(const SunkObject& object) const;
  bool is_tag(const SunkObject& object, const Field& field) const;
  bool is_payload(const SunkObject& object, const Field& field) const;
  bool are_alike(const SunkObject& one, const SunkObject& other) const;

 private:
  int32_t first_value(const SunkObject& object) const;
  Ref address(const SunkObject& object, int32_t offset);

  Graph& graph_;

 public:
  Replacements replacements;
  Vector<Ref> lost;  // ids that were used where nothing was known of them, which makes the walk useless

 private:
  Vector<Pointer> pointers_;
  SunkObjects* objects_ = nullptr;
  Vector<Ref>* code_ = nullptr;
  uint32_t origin_ = 0;
};

}  // namespace tj::ir
