#include "jit/inspect/common/site_facts.h"

#include <algorithm>

#include "vm/bytecode/classes.h"
#include "vm/bytecode/values.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Kind = SiteFact::Kind;

// A null or a bool beside one of these is how PHP says "none", and not a type that changes.
constexpr vm::TypeSet kUnlikeTypes = vm::kNumber | vm::kString | vm::kArray;
constexpr uint32_t kMostLookBack = 32;

bool is_mixed(unsigned types) { return std::popcount(types & kUnlikeTypes) > 1; }

bool is_mixed_for_arithmetic(unsigned types) {
  return is_mixed(types) || ((types & vm::kNumber) != 0 && (types & (vm::kNull | vm::kBool)) != 0);
}

std::string text_of(const vm::Operand& operand) {
  const bool is_text = operand.is_constant() && vm::type_of(operand.constant) == vm::Type::String;
  return is_text ? std::string(vm::view(vm::string_of(operand.constant))) : "";
}

bool is_on_element(Opcode opcode) {
  using enum Opcode;
  return opcode == FetchDimR || opcode == FetchDimW || opcode == FetchDimRw || opcode == FetchDimIs ||
         opcode == FetchDimFuncArg || opcode == FetchListR || opcode == AssignDimOp;
}

bool is_on_property(Opcode opcode) {
  using enum Opcode;
  return opcode == FetchObjR || opcode == FetchObjW || opcode == FetchObjRw || opcode == FetchObjIs ||
         opcode == FetchObjFuncArg || opcode == AssignObj || opcode == AssignObjOp;
}

bool writes_to_array(Opcode opcode) {
  using enum Opcode;
  return opcode == AssignDim || opcode == AssignDimOp || opcode == FetchDimW || opcode == FetchDimRw ||
         opcode == FetchDimUnset || opcode == UnsetDim;
}

class Examiner {
 public:
  Examiner(const Profile& profile, const vm::Instr& instr)
      : profile_(profile), code_(profile.code), in_(instr), site_(profile.site(instr.index)) {}

  std::vector<SiteFact> run() {
    examine_types();
    if (site_.has(Site::kManyTargets) || site_.targets().classes().size() == Targets::kMost) examine_classes();
    if (site_.has(Site::kSharedArray) && writes_to_array(in_.opcode))
      facts_.push_back({Kind::SharedArray, name_of(in_.op1, in_)});
    if (site_.runs_destructors) facts_.push_back({Kind::Destructor});
    if (site_.has_failed) facts_.push_back({Kind::FailedGuards, vm::opcode_name(in_.opcode)});
    return std::move(facts_);
  }

  // What it gives the variable, if the recordings do not say: it has not been recorded, or opcache's optimiser has
  // made an operation write straight to the variable.
  std::optional<SiteFact> unseen_change(const vm::Operand& variable, vm::TypeSet mixed) {
    const auto is_variable = [&](const vm::Operand& other) {
      return other.is_variable() && other.number == variable.number;
    };
    vm::TypeSet after = 0;
    if (is_variable(in_.result)) {
      after = evident_result(in_, in_.opcode);
    } else if (is_variable(in_.op1) && site_.count == 0) {
      if (in_.opcode == Opcode::Assign) after = evident_types(in_.op2, in_);
      if (in_.opcode == Opcode::AssignOp) after = evident_result(in_, static_cast<Opcode>(in_.extended));
    }
    if ((after & mixed & kUnlikeTypes) == 0) return std::nullopt;
    add_change(name_of(variable, in_), mixed, after);
    return facts_.back();
  }

 private:
  std::optional<vm::Instr> producer_of(const vm::Operand& operand, const vm::Instr& user) const {
    for (uint32_t distance = 1; operand.is_temporary() && distance <= std::min(user.index, kMostLookBack); ++distance) {
      const vm::Instr earlier = code_.decode(user.index - distance);
      if (earlier.result.is_slot() && earlier.result.number == operand.number) return earlier;
    }
    return std::nullopt;
  }

  // As the source would spell it; empty for what has no name.
  std::string name_of(const vm::Operand& operand, const vm::Instr& user) const {
    if (operand.is_variable()) return std::string("$") + code_.variable_name(vm::frame_at::slot_number(operand.number));
    const std::optional<vm::Instr> producer = producer_of(operand, user);
    return producer ? name_of_part(*producer) : "";
  }

  std::string name_of_part(const vm::Instr& access) const {
    if (!is_on_element(access.opcode) && !is_on_property(access.opcode)) return "";
    const std::string whole = access.op1.is_used() ? name_of(access.op1, access) : "$this";
    if (whole.empty()) return "";
    if (is_on_property(access.opcode)) return access.op2.is_constant() ? whole + "->" + text_of(access.op2) : "";
    const std::string key = access.op2.is_variable() ? name_of(access.op2, access) : text_of(access.op2);
    return whole + "[" + (key.empty() ? "..." : access.op2.is_constant() ? "'" + key + "'" : key) + "]";
  }

  static vm::TypeSet types_of(const vm::Operand& operand, const Seen& seen) {
    return operand.is_constant() ? vm::type_bit(vm::type_of(operand.constant)) : seen.values();
  }

  void examine_operand(const vm::Operand& operand, const Seen& seen, bool (*is_unstable)(unsigned)) {
    if (is_unstable(seen.values())) add_mixed(name_of(operand, in_), seen.values());
  }

  void add_mixed(std::string name, vm::TypeSet types) {
    facts_.push_back({Kind::MixedOperand, std::move(name), type_names(types & vm::kAnyValue)});
  }

  void add_change(std::string name, vm::TypeSet before, vm::TypeSet after) {
    const vm::TypeSet lost = (before & ~after & kUnlikeTypes) != 0 ? before & ~after : before;
    facts_.push_back(
        {Kind::TypeChange, std::move(name), type_names(after & kUnlikeTypes), type_names(lost & kUnlikeTypes)});
  }

  bool has_mixed_result() const { return site_.has(Site::kOverflows) && site_.has(Site::kExact); }

  void examine_result(Opcode operation) {
    if (has_mixed_result()) facts_.push_back({operation == Opcode::Div ? Kind::InexactDivision : Kind::Overflow});
  }

  // What is only fetched or copied was given its type elsewhere.
  void examine_assignment(const std::string& name, vm::TypeSet before, const vm::Operand& value, const Seen& seen) {
    const vm::TypeSet after = types_of(value, seen);
    if ((after & kUnlikeTypes) == 0 || !is_mixed(before | after)) return;
    const std::optional<vm::Instr> producer = producer_of(value, in_);
    if (producer && (is_on_element(producer->opcode) || is_on_property(producer->opcode) || producer->is_call()))
      return;
    if (!value.is_variable()) add_change(name, before, after);
  }

  void examine_update(const std::string& name, vm::TypeSet before, const vm::Operand& value, const Seen& seen) {
    const auto operation = static_cast<Opcode>(in_.extended);
    const vm::TypeSet other = types_of(value, seen);
    if (is_mixed(before)) add_mixed(name, before);
    examine_operand(value, seen, operation == Opcode::Concat ? is_mixed : is_mixed_for_arithmetic);
    examine_result(operation);
    const bool keeps_floats = operation <= Opcode::Div || operation == Opcode::Pow;
    if (keeps_floats && (before & vm::kLong) != 0 && ((other & vm::kDouble) != 0 || site_.has(Site::kOverflows))) {
      add_change(name, vm::kLong, vm::kDouble);
    } else if (operation == Opcode::Concat && (before & vm::kNumber) != 0) {
      add_change(name, before, vm::kString);
    }
  }

  void examine_types() {
    using enum Opcode;
    switch (in_.opcode) {
      case Assign: return examine_assignment(name_of(in_.op1, in_), site_.op1.values(), in_.op2, site_.op2);
      case AssignObj: return examine_assignment(name_of_part(in_), site_.target.values(), in_.data, site_.data);
      case AssignOp: return examine_update(name_of(in_.op1, in_), site_.op1.values(), in_.op2, site_.op2);
      case AssignDimOp:
      case AssignObjOp:
      case AssignStaticPropOp: return examine_update(name_of_part(in_), site_.target.values(), in_.data, site_.data);
      case Concat:
      case FastConcat:
      case IsEqual:
      case IsNotEqual:
      case IsSmaller:
      case IsSmallerOrEqual:
      case Spaceship:
      case Cast:
      case PreInc:
      case PreDec:
      case PostInc:
      case PostDec:
        examine_operand(in_.op1, site_.op1, is_mixed);
        examine_operand(in_.op2, site_.op2, is_mixed);
        break;
      default:
        if (in_.opcode >= Add && in_.opcode <= BwNot) {
          examine_operand(in_.op1, site_.op1, is_mixed_for_arithmetic);
          examine_operand(in_.op2, site_.op2, is_mixed_for_arithmetic);
          examine_result(in_.opcode);
          examine_direct_update();
        }
    }
  }

  // Opcache's optimiser turns an update into an operation whose result is its own operand.
  void examine_direct_update() {
    const bool updates = in_.result.is_variable() && in_.op1.is_variable() && in_.result.number == in_.op1.number;
    if (updates && (site_.op1.values() & vm::kLong) != 0 && evident_result(in_, in_.opcode) == vm::kDouble)
      add_change(name_of(in_.op1, in_), vm::kLong, vm::kDouble);
  }

  // None if neither the bytecode nor its operands' recordings tell.
  vm::TypeSet evident_types(const vm::Operand& operand, const vm::Instr& user) const {
    if (operand.is_constant()) return types_of(operand, {});
    const std::optional<vm::Instr> producer = producer_of(operand, user);
    return producer ? evident_result(*producer, producer->opcode) : 0;
  }

  vm::TypeSet evident_result(const vm::Instr& instr, Opcode operation) const {
    using enum Opcode;
    if (operation == Cast) return vm::cast_types(instr);
    if (operation == Concat || operation == FastConcat || operation == RopeEnd) return vm::kString;
    if (operation == QmAssign) return evident_types(instr.op1, instr) | profile_.site(instr.index).op1.values();
    if (operation < Add || operation > Div) return 0;
    const Site& site = profile_.site(instr.index);
    const auto brings_float = [&](const vm::Operand& operand, const Seen& seen) {
      const bool is_result = operand.is_variable() && operand.number == instr.result.number;
      return !is_result && ((evident_types(operand, instr) | seen.values()) & vm::kDouble) != 0;
    };
    const bool has_float = brings_float(instr.op1, site.op1) || brings_float(instr.op2, site.op2);
    return has_float || site.has(Site::kOverflows) ? vm::kDouble : 0;
  }

  void examine_classes() {
    std::vector<std::string> classes;
    for (const vm::Class* type : site_.targets().classes()) {
      const std::string_view name = vm::view(vm::class_name(type));
      classes.emplace_back(name.substr(0, name.find('\0')));
    }
    const bool calls_method = in_.opcode == Opcode::InitMethodCall || in_.opcode == Opcode::InitStaticMethodCall;
    if (calls_method && !in_.op2.is_slot()) {
      facts_.push_back({Kind::ManyReceivers, text_of(in_.op2), classes});
    } else if (calls_method || in_.opcode == Opcode::InitDynamicCall || in_.opcode == Opcode::InitUserCall) {
      facts_.push_back({Kind::ManyCallees, name_of(in_.op2, in_)});
    } else {
      facts_.push_back({Kind::ManyClasses, name_of_part(in_), classes});
    }
  }

  const Profile& profile_;
  const vm::Code& code_;
  const vm::Instr& in_;
  const Site& site_;
  std::vector<SiteFact> facts_;
};

}  // namespace

std::vector<std::string> type_names(vm::TypeSet types) {
  constexpr std::array kNames = {"undefined", "null",  "bool",   "",         "int",      "float",
                                 "string",    "array", "object", "resource", "reference"};
  std::vector<std::string> names;
  for (size_t type = 0; type < kNames.size(); ++type) {
    if ((types >> type & 1) != 0 && *kNames[type] != '\0') names.emplace_back(kNames[type]);
  }
  return names;
}

std::vector<SiteFact> facts_at(const Profile& profile, const vm::Instr& instr) {
  return Examiner(profile, instr).run();
}

std::vector<std::pair<uint32_t, SiteFact>> unseen_changes(const Profile& profile, const vm::Instr& user) {
  std::vector<std::pair<uint32_t, SiteFact>> changes;
  const Site& site = profile.site(user.index);
  for (const auto& [operand, types] :
       {std::pair(user.op1, site.op1.values()), std::pair(user.op2, site.op2.values())}) {
    if (!operand.is_variable() || !is_mixed(types)) continue;
    // What comes before the first loop gives the variable its first type, rather than another.
    uint32_t first = 0;
    while (first <= user.index && !profile.flow.is_loop_head(first)) ++first;
    for (uint32_t index = first <= user.index ? first : 0; index < profile.code.size; ++index) {
      const vm::Instr writer = profile.code.decode(index);
      if (auto change = Examiner(profile, writer).unseen_change(operand, types))
        changes.emplace_back(writer.line, std::move(*change));
    }
  }
  return changes;
}

}  // namespace tj::jit
