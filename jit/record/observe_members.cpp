// Notes the classes and the properties that an opline names.
#include <utility>

#include "jit/record/observe.h"
#include "vm/bytecode/bindings.h"
#include "vm/bytecode/classes.h"
#include "vm/bytecode/values.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/implicit_calls.h"
#include "vm/helpers/objects.h"
#include "vm/hooks/assumptions.h"

namespace tj::jit {

using vm::Opcode;
using vm::Type;

const vm::Class* Observer::class_operand(const vm::Operand& operand) const {
  if (operand.is_constant()) {
    const vm::Binding binding{vm::Binding::Kind::Class, vm::string_of(vm::next_literal(operand.constant))};
    return static_cast<const vm::Class*>(binding.resolve());
  }
  if (operand.is_slot()) return vm::fetched_class(vm::slot_of(frame_, operand.number));
  const vm::Class* scope = profile_.code.scope;
  switch (operand.number & vm::flag::kClassFetchMask) {
    case vm::flag::kSelf: return scope;
    case vm::flag::kParent: return scope != nullptr ? vm::parent_of(scope) : nullptr;
    default: return scope != nullptr ? vm::called_class(frame_) : nullptr;
  }
}

void Observer::note_named_class(const vm::Operand& operand) {
  const vm::Class* type = class_operand(operand);
  if (type == nullptr && operand.is_constant() && profile_.is_lasting && !std::exchange(site_->binds_late, true))
    learned();
  note(type);
}

void Observer::note_property(const vm::Instr& instr, const vm::Zval* container, const vm::Zval* name) {
  if (instr.op1.is_used() ? !is(container, Type::Object) : vm::this_of(frame_) == nullptr) return;
  const vm::Class* type = instr.op1.is_used() ? vm::class_of(container) : vm::called_class(frame_);
  const vm::Object* object = instr.op1.is_used() ? vm::object_of(container) : vm::this_of(frame_);
  vm::learn_handlers(object);
  if (!instr.op2.is_slot()) note(type);
  if (instr.opcode == Opcode::InitMethodCall || !is(name, Type::String)) return;
  if (instr.op2.is_slot()) {
    const vm::Zval* value = vm::public_property(object, vm::string_of(name), profile_.code.scope, 0);
    if (value != nullptr) return note(site_->target, value);
    note(type);
    const bool is_magic = vm::lacks_property(object, vm::string_of(name), profile_.code.scope);
    return note(Site::kUnusualMember | (is_magic ? Site::kMagicProperty : Site::kOtherObject));
  }
  const auto property = vm::find_property(type, vm::string_of(instr.op2.constant), profile_.code.scope);
  if (!property) return note_unusual_property(instr, object, type);
  if (vm::has_hooks(type)) note(Site::kHookedClass);
  if (const std::span classes = site_->targets().classes(); !classes.empty() && classes[0] != type) {
    const auto other = vm::find_property(classes[0], vm::string_of(instr.op2.constant), profile_.code.scope);
    if (!other || other->declaration != property->declaration) note(Site::kManyDeclarations);
  }
  note(site_->target, vm::property_at(object, property->offset));
}

void Observer::note_unusual_property(const vm::Instr& instr, const vm::Object* object, const vm::Class* type) {
  note(Site::kUnusualMember);
  const vm::Zval* value = vm::public_property(object, vm::string_of(instr.op2.constant), profile_.code.scope, 0);
  note(value != nullptr ? Site::kPublicProperty : Site::kMagicProperty);
  if (value != nullptr) note(site_->target, value);
  if (!vm::lacks_property(object, vm::string_of(instr.op2.constant), profile_.code.scope)) note(Site::kOtherObject);
  if (vm::is_plain_dynamic_property(type, vm::string_of(instr.op2.constant))) {
    note(Site::kDynamicProperty);
    return note(site_->target, vm::dynamic_property(object, vm::string_of(instr.op2.constant)));
  }
  const auto hooked =
      vm::find_hooked_property(type, vm::string_of(instr.op2.constant), profile_.code, !instr.op1.is_used());
  if (!hooked) return;
  note(Site::kHookedProperty);
  if (hooked->backing) note(site_->target, vm::property_at(object, hooked->backing->offset));
}

void Observer::note_static_property(const vm::Instr& instr) {
  const vm::Class* type = class_operand(instr.op2);
  note_named_class(instr.op2);
  if (type == nullptr || !is(instr.op1.constant, Type::String)) return;
  const vm::Binding binding{vm::Binding::Kind::StaticProperty, vm::string_of(instr.op1.constant), type};
  if (const void* value = binding.resolve()) note(site_->target, static_cast<const vm::Zval*>(value));
}

}  // namespace tj::jit
