// Properties, of objects and of classes.
#include "jit/lower/objects/objects.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Access = Lowering::Access;

struct Member {
  Place place;
  vm::TypeRule type;
  bool is_readonly = false;
  bool is_writable = false;
  bool is_dynamic = false;  // then a missing one is undefined, and that is all
};

Member member_at(const Value& object, const vm::Property& property) {
  const Place place{.base = object.payload,
                    .offset = static_cast<int32_t>(property.offset),
                    .memory = property_memory(property.offset)};
  return {place, property.type, property.is_readonly, property.is_writable};
}

// $this is an instance of the method's scope, so it usually needs no guard on its class.
std::optional<vm::Property> property_of_any_this(Lowering& l, const Value& object, const vm::String* name,
                                                 bool writes) {
  const vm::Class* scope = l.code().scope;
  if (l.instr().op1.is_used() || l.code().is_closure || l.code().is_script || object.exact_class != nullptr)
    return std::nullopt;
  const std::optional<vm::Property> property = vm::find_property(scope, name, scope);
  if (!property || (writes && !property->holds_for_subclasses)) return std::nullopt;
  if (property->unless_hooked) {
    if (l.site().has(Site::kHookedClass)) return std::nullopt;
    l.guard(l.is(l.b.load(Width::U32, class_of(l, object), vm::layout().class_hooked_properties, ir::kNoMemory),
                 Cond::Eq, 0));
  }
  return property;
}

Member member_of_many_classes(Lowering& l, const Value& object, const vm::String* name, bool writes) {
  const vm::Class* scope = l.code().scope;
  const std::span classes = l.targets().classes();
  const std::optional<vm::Property> first = classes.empty() ? std::nullopt : vm::find_property(classes[0], name, scope);
  if (first && !l.site().has(Site::kManyDeclarations)) {
    const Ref is_same = l.ask({Query::Kind::SameProperty, first->declaration, name, scope}, class_of(l, object));
    if (is_same) l.guard(l.is_set(is_same));
    return is_same ? member_at(object, *first) : Member{};
  }
  const Ref offset = writes ? Ref{} : l.ask({Query::Kind::PropertyOffset, nullptr, name, scope}, class_of(l, object));
  if (!offset) return {};
  l.guard(l.is_set(offset));
  return {.place = {.base = l.b.binary(Op::Add, object.payload, offset)}, .type = {}};
}

const vm::String* literal_name(Lowering& l, const vm::Operand& operand) {
  return operand.is_constant() ? l.constant_string(l.constant(operand.constant)) : nullptr;
}

// A hook has no say in a read or an assignment if it is for the other.
Member backing_value(Lowering& l, const Value& object) {
  const std::optional<vm::HookedProperty> hooked = find_hooks(l, object);
  if (!hooked || !hooked->backing) return {};
  const Opcode opcode = l.instr().opcode;
  const bool is_read =
      opcode == Opcode::FetchObjR || (opcode == Opcode::FetchObjFuncArg && fetches_argument_by_value(l));
  const bool is_direct = opcode == Opcode::AssignObj ? hooked->set == nullptr : is_read && hooked->get == nullptr;
  return is_direct ? member_at(object, *hooked->backing) : Member{};
}

Member dynamic_member(Lowering& l, const Value& object, const vm::String* name, bool changes) {
  const vm::Class* type = object.is(vm::kObject) ? expect_class(l, object) : nullptr;
  if (type == nullptr || !vm::is_plain_dynamic_property(type, name)) return {};
  const bool may_be_missing = l.site().target.may_be_missing();
  Ref place;
  if (may_be_missing && l.instr().opcode == Opcode::AssignObj) {
    place = l.repeatably([&] {
      return l.call(TJ_HELPER(vm::reserve_property), writes(alias::kArrays | ir::kRefcounts), object.payload,
                    l.addresses.of(name));
    });
    l.exit_if(l.is(place, Cond::Eq, 0), ExitKind::Guard);
  } else {
    Ref table = l.array_field(object.payload, vm::object_at::kDynamicProperties, Width::I64);
    table = l.b.select(l.is_set(table), table, l.addresses.in_engine(vm::layout().empty_array));
    // An array that was cast from the object shares its table.
    if (changes) {
      l.slots().settle_lent_by(kLentByHeap, vm::kArray);
      l.guard(l.is(l.b.load(Width::U32, table, vm::counted_at::kCount, ir::kRefcounts), Cond::Eq, 1));
    }
    place = find_name(l, table, name, may_be_missing);
  }
  return {.place = {.base = place, .memory = Memory::Elements}, .type = {}, .is_writable = true, .is_dynamic = true};
}

// `$object->$name`
Member member_by_name(Lowering& l, const Value& object, bool changes) {
  const Value name = object.is(vm::kObject) ? l.read_typed(l.instr().op2) : Value{};
  if (!name.is(vm::kString) || (changes && l.site().target.may_be_missing())) return {};
  const Ref place = l.call(TJ_HELPER(vm::public_property), reads(alias::kAllTags | alias::kArrayHeaders),
                           object.payload, name.payload, l.addresses.of(l.code().scope), l.b.integer(changes ? 1 : 0));
  l.guard(l.is_set(place));
  return {.place = {.base = place}, .type = {}, .is_writable = true, .is_dynamic = true};
}

// The classes differ in how they have the property, or one has it beside those that it declares.
bool needs_look_up(Lowering& l) {
  const Site& site = l.site();
  return site.has(Site::kPublicProperty) && !site.has(Site::kMagicProperty) &&
         (!site.has(Site::kDynamicProperty) || only_class(l) == nullptr);
}

Member find_member(Lowering& l, const Value& object, bool writes) {
  const vm::String* name = literal_name(l, l.instr().op2);
  if (l.instr().op2.is_slot()) return l.site().has(Site::kUnusualMember) ? Member{} : member_by_name(l, object, writes);
  if (!writes && name != nullptr && needs_look_up(l)) return member_by_name(l, object, false);
  if (l.site().has(Site::kDynamicProperty)) return dynamic_member(l, object, name, writes);
  if (l.site().has(Site::kHookedProperty)) return backing_value(l, object);
  if (!object.is(vm::kObject) || name == nullptr || l.site().has(Site::kUnusualMember)) return {};
  if (const std::optional<vm::Property> property = property_of_any_this(l, object, name, writes))
    return member_at(object, *property);
  const vm::Class* type = expect_class(l, object);
  if (type == nullptr) return member_of_many_classes(l, object, name, writes);
  const std::optional<vm::Property> property = vm::find_property(type, name, l.code().scope);
  return property ? member_at(object, *property) : Member{};
}

// `static::$name`, for any class that has the same property as the scope.
Member member_of_called_class(Lowering& l, const vm::String* name) {
  const vm::Class* scope = l.code().scope;
  const std::optional<vm::TypeRule> rule = vm::find_static_property(scope, name, scope);
  if (!rule) return {};
  const Ref address = l.call(TJ_HELPER(vm::static_property_in), writes(alias::kScratch), called_class(l),
                             l.addresses.of(name), l.addresses.of(vm::owner_of_static_property(scope, name)));
  l.hand_over_if(l.is(address, Cond::Eq, 0));
  return {{.base = address, .memory = Memory::Statics}, *rule, false, true};
}

Member find_static_member(Lowering& l, const vm::Instr& in) {
  const vm::String* name = in.op2.is_slot() ? nullptr : literal_name(l, in.op1);
  const vm::Class* type = name != nullptr ? named_class(l, in.op2) : nullptr;
  if (name != nullptr && type == nullptr && names_called_class(l, in.op2)) return member_of_called_class(l, name);
  const std::optional<vm::TypeRule> rule =
      type != nullptr ? vm::find_static_property(type, name, l.code().scope) : std::nullopt;
  const Ref address = rule ? l.address_of({vm::Binding::Kind::StaticProperty, name, type}) : Ref{};
  return address ? Member{{.base = address, .memory = Memory::Statics}, *rule, false, true} : Member{};
}

Member member_of(Lowering& l, const vm::Instr& in, bool writes) {
  return in.is_on_static_property() ? find_static_member(l, in) : find_member(l, read_container(l, in), writes);
}

// One that is unset or uninitialised may call __get, or wake a lazy object.
Value load(Lowering& l, const Member& member) {
  if (!member.place || l.site().target.may_be_missing()) return {};
  Value value = l.load(member.place, l.site().target, false);
  value.declared_class = member.type.class_name;
  if (value.is(member.type.possible) || !value.may_be(member.type.possible)) return value;
  l.slots().trust(value.payload);
  return narrowed(l.b, value, member.type.possible);
}

Value read_property_quietly(Lowering& l, const vm::Instr& in) {
  if (in.is_on_static_property() || !in.op1.is_used()) {
    const Member member = member_of(l, in, false);
    const bool may_lack_value = member.place && in.is_on_static_property() && l.site().target.may_be_missing();
    return may_lack_value ? l.load(member.place, l.site().target, true) : load(l, member);
  }
  const Value container = l.read(in.op1, Lowering::Reading::Quietly);
  const Value typed = container.may_be(l.site().op1.values()) ? l.narrow(container, l.site().op1.values()) : container;
  if (typed && !typed.may_be(vm::kObject) && in.op2.is_constant()) return l.null();
  const Member member = find_member(l, typed, false);
  return member.is_dynamic ? l.load(member.place, l.site().target, true) : load(l, member);
}

// Where the container has been an object only at times, ends the path on which it is none, and goes on with the other.
template <typename Finish>
void split_off_other_containers(Lowering& l, const vm::Instr& in, Finish finish_with_null) {
  const vm::TypeSet seen = l.site().op1.direct;
  if (in.is_on_static_property() || !in.op1.is_slot() || !in.op2.is_constant() || seen == vm::kObject ||
      (seen & (vm::kObject | vm::kReference)) != vm::kObject)
    return;
  const Value container = l.read(in.op1, Lowering::Reading::Quietly);
  const Condition is_other = container ? has_types(l.b, container, ~vm::kObject) : l.always(false);
  if (l.b.decide(is_other)) return;
  Lowering::Fork is_object = l.fork(is_other);
  finish_with_null();
  if (in.fused == vm::Instr::Fused::No) l.go_to(in.next);
  l.resume(std::move(is_object));
  l.slots().refine(container, vm::kObject);
}

bool lower_quiet_property_read(Lowering& l, const vm::Instr& in) {
  split_off_other_containers(l, in, [&] { l.finish(l.null()); });
  const Value value = read_property_quietly(l, in);
  // The next opline has been recorded with what the handler gives, which for a static property may be undefined.
  return l.finish(in.is_on_static_property() ? value : null_if_undefined(l, value));
}

bool lower_property_isset(Lowering& l, const vm::Instr& in) {
  split_off_other_containers(l, in, [&] { l.finish(*isset_or_empty(l, in, l.null())); });
  Value value = read_property_quietly(l, in);
  if ((in.extended & vm::flag::kIsEmpty) != 0 && value.may_be(l.site().target.values()))
    value = l.narrow(value, l.site().target.values());
  const std::optional<Condition> test = value ? isset_or_empty(l, in, value) : std::nullopt;
  return test && l.finish(*test);
}

// A property that was never initialised has a flag beside its tag. One that was unset has none, and may call __set.
bool initialise(Lowering& l, const vm::Instr& in, const Member& member, const Value& value) {
  const Place place = l.open(member.place, {vm::kUndef}, Access::Update);
  const int32_t flags_offset = place.offset + vm::zval_at::kExtra;
  const ir::AliasSet tags = alias::tags(place.memory);
  l.guard(l.is(l.b.load(Width::U32, place.base, flags_offset, tags), Cond::Eq, vm::zval_at::kUninitialisedProperty));
  if (!assign_operand(l, place, in.data, value, member.type)) return false;
  l.b.store(Width::U32, place.base, flags_offset, l.b.integer(0), tags);
  return true;
}

// What is assigned to a typed property is best known exactly, so that an int can become a float.
Value read_assigned(Lowering& l, const vm::Instr& in, const Member& member) {
  return (member.type.accepted & vm::kNumber) == vm::kDouble ? l.read_typed(in.data) : l.read(in.data);
}

bool lower_property_assign(Lowering& l, const vm::Instr& in) {
  // A new dynamic property must not be there yet when an undefined variable warns.
  if (l.site().has(Site::kDynamicProperty) && !l.read(in.data)) return false;
  const Member member = member_of(l, in, true);
  const Value value = member.is_writable ? read_assigned(l, in, member) : Value{};
  if (!value) return false;
  Seen seen = l.site().target;
  if (member.is_dynamic && seen.may_be_missing()) seen.direct = (seen.direct & ~vm::kUndef) | vm::kNull;
  if (seen.direct == vm::kUndef && !in.is_on_static_property()) return initialise(l, in, member, value);
  if (member.is_readonly || seen.may_be_missing() || seen.direct == 0) return false;
  return assign_operand(l, l.open(member.place, seen, Access::Replace), in.data, value, member.type);
}

Place open_for_update(Lowering& l, const Member& member) {
  const Seen& seen = l.site().target;
  return member.is_writable && !member.is_readonly && !seen.may_be_missing()
             ? l.open(member.place, seen, Access::Update)
             : Place{};
}

bool lower_compound_property_assign(Lowering& l, const vm::Instr& in) {
  const Member member = member_of(l, in, true);
  return update(l, open_for_update(l, member), in.data, member.type);
}

bool lower_property_step(Lowering& l, const vm::Instr& in) {
  // In each family the order is ++$x, --$x, $x++, $x--.
  const int form = static_cast<int>(in.opcode) -
                   static_cast<int>(in.is_on_static_property() ? Opcode::PreIncStaticProp : Opcode::PreIncObj);
  const Member member = member_of(l, in, true);
  return step(l, open_for_update(l, member), form % 2 == 0, form >= 2, member.type);
}

bool is_argument_fetch(const vm::Instr& in) {
  return in.opcode == Opcode::FetchObjFuncArg || in.opcode == Opcode::FetchStaticPropFuncArg;
}

// The reference to a typed property knows its type. A static one has it for the rest of the request.
void make_typed_reference(Lowering& l, const Value& object, const Place& place, Ref tag) {
  const Condition is_plain{Cond::Ne, tag, fixed_tag(l.b, vm::kReference)};
  if (!object) return l.exit_if(is_plain);
  const Effects effects = writes(alias::tags(place.memory) | alias::payloads(place.memory) | ir::kRefcounts);
  l.when(
      is_plain,
      [&] { l.call(TJ_HELPER(vm::make_typed_reference), effects, object.payload, l.b.integer(place.offset)); },
      Rare::Then);
}

bool lower_fetch_for_writing(Lowering& l, const vm::Instr& in) {
  const Value object = in.is_on_static_property() ? Value{} : read_container(l, in);
  // The pointer must not outlive the object.
  if (in.op1.is_temporary() && !l.site().has(Site::kIndirect) && object.lender == kOwned) return false;
  const Member member = in.is_on_static_property() ? find_static_member(l, in) : find_member(l, object, true);
  if (!member.place || l.site().target.may_be_missing()) return false;
  const bool is_typed = member.type.declaration != nullptr;
  const bool for_reference =
      (in.opcode == Opcode::FetchObjW || in.opcode == Opcode::FetchStaticPropW || is_argument_fetch(in)) &&
      (in.extended & vm::flag::kFetchFlags) == vm::flag::kFetchReference;
  if (for_reference && is_typed && (member.is_readonly || !member.is_writable)) return false;
  if (member.is_readonly || !member.is_writable) {
    // What may not be changed can still hold an object that may.
    return l.site().target.direct == vm::kObject && l.finish(load(l, member));
  }
  // A type has a say in whether null or false becomes an array.
  const Ref tag = l.b.load(Width::U32, member.place.base, member.place.offset + vm::zval_at::kTag,
                           alias::tags(member.place.memory));
  l.guard(l.is(tag, Cond::Above, static_cast<int64_t>(is_typed && !for_reference ? vm::Type::False : vm::Type::Undef)));
  if (for_reference && is_typed) make_typed_reference(l, object, member.place, tag);
  return l.finish(indirect(l, member.place));
}

bool lower_property_read(Lowering& l, const vm::Instr& in) {
  if (is_argument_fetch(in) && !fetches_argument_by_value(l))
    return fetches_argument_by_reference(l) && lower_fetch_for_writing(l, in);
  return l.finish(load(l, member_of(l, in, false)));
}

constexpr std::array kPropertyRules = std::to_array<Rule>({
    {Opcode::FetchObjR, lower_property_read, Decline::UnusualProperty},
    {Opcode::FetchObjFuncArg, lower_property_read, Decline::UnusualProperty},
    {Opcode::FetchStaticPropR, lower_property_read, Decline::UnusualProperty},
    {Opcode::FetchStaticPropFuncArg, lower_property_read, Decline::UnusualProperty},
    {Opcode::FetchObjIs, lower_quiet_property_read, Decline::UnusualProperty},
    {Opcode::FetchStaticPropIs, lower_quiet_property_read, Decline::UnusualProperty},
    {Opcode::IssetIsemptyPropObj, lower_property_isset, Decline::UnusualProperty},
    {Opcode::IssetIsemptyStaticProp, lower_property_isset, Decline::UnusualProperty},
    {Opcode::AssignObj, lower_property_assign, Decline::UnusualProperty},
    {Opcode::AssignStaticProp, lower_property_assign, Decline::UnusualProperty},
    {Opcode::AssignObjOp, lower_compound_property_assign, Decline::UnusualProperty},
    {Opcode::AssignStaticPropOp, lower_compound_property_assign, Decline::UnusualProperty},
    {Opcode::PreIncObj, lower_property_step, Decline::UnusualProperty},
    {Opcode::PreDecObj, lower_property_step, Decline::UnusualProperty},
    {Opcode::PostIncObj, lower_property_step, Decline::UnusualProperty},
    {Opcode::PostDecObj, lower_property_step, Decline::UnusualProperty},
    {Opcode::PreIncStaticProp, lower_property_step, Decline::UnusualProperty},
    {Opcode::PreDecStaticProp, lower_property_step, Decline::UnusualProperty},
    {Opcode::PostIncStaticProp, lower_property_step, Decline::UnusualProperty},
    {Opcode::PostDecStaticProp, lower_property_step, Decline::UnusualProperty},
    {Opcode::FetchObjW, lower_fetch_for_writing, Decline::UnusualProperty},
    {Opcode::FetchObjRw, lower_fetch_for_writing, Decline::UnusualProperty},
    {Opcode::FetchObjUnset, lower_fetch_for_writing, Decline::UnusualProperty},
    {Opcode::FetchStaticPropW, lower_fetch_for_writing, Decline::UnusualProperty},
    {Opcode::FetchStaticPropRw, lower_fetch_for_writing, Decline::UnusualProperty},
});

}  // namespace

Rules property_rules() { return kPropertyRules; }

std::optional<vm::HookedProperty> find_hooks(Lowering& l, const Value& object) {
  const vm::Class* type =
      object.is(vm::kObject) && l.site().has(Site::kHookedProperty) ? expect_class(l, object) : nullptr;
  if (type == nullptr) return std::nullopt;
  return vm::find_hooked_property(type, literal_name(l, l.instr().op2), l.code(), !l.instr().op1.is_used());
}

}  // namespace tj::jit
