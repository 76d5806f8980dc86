// Notes what one opline is about to work on.
#pragma once

#include <optional>

#include "jit/profile/profiles.h"

namespace tj::jit {

class Observer {
 public:
  Observer(Profiles& profiles, Profile& profile, const vm::Frame* frame)
      : profiles_(profiles), profile_(profile), frame_(frame) {}

  void before(const vm::Instr& instr);
  // What only running it shows: a callee, a constant's value, or an iterator's element and (as Site::data) key.
  void after(const vm::Instr& instr, const vm::Opline* next, const vm::Frame* call_before);
  void loop_header(uint32_t head);
  // The RECV oplines that the engine skips or runs in one step.
  void arguments();

 private:
  static bool is(const vm::Zval* value, vm::Type type);
  const vm::Zval* operand(const vm::Operand& operand, Seen& seen);
  void note(Seen& seen, const vm::Zval* value);
  void note(unsigned facts);
  void note(const vm::Class* type);
  void note(const Callee& callee, bool is_lasting);
  void note_by_oplines(const vm::Function* callee);
  void note_unusual_property(const vm::Instr& instr, const vm::Object* object, const vm::Class* type);
  void note_iterator(const vm::Zval* iterator);
  void note_named_class(const vm::Operand& operand);
  void note_array(const vm::Zval* array);
  std::optional<int64_t> integer_operand(const vm::Zval* value);
  void note_integers(vm::Opcode operation, const vm::Zval* left, const vm::Zval* right);
  void note_element(const vm::Zval* container, const vm::Zval* key);
  void note_property(const vm::Instr& instr, const vm::Zval* container, const vm::Zval* name);
  void note_static_property(const vm::Instr& instr);
  void note_iteration(const vm::Zval* array, uint32_t position);
  void note_unpacking(const vm::Zval* array);
  void note_cache();
  void note_callee(const vm::Instr& instr, const vm::Frame* call);
  void note_builtin_call(const vm::Instr& instr);
  void note_send(const vm::Instr& instr);
  const vm::Class* class_operand(const vm::Operand& operand) const;
  void frame_end();
  void learned() { site_->learned_at = profile_.recording().learned_at = profiles_.learn(); }

  Profiles& profiles_;
  Profile& profile_;
  const vm::Frame* frame_;
  Site* site_ = nullptr;
  const vm::Zval* target_ = nullptr;
  bool wants_result_ = false;
};

}  // namespace tj::jit
