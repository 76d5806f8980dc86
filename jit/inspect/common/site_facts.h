// What the recordings say of an opline that may make it slow, in PHP's terms.
#pragma once

#include <string>
#include <vector>

#include "jit/profile/profile.h"

namespace tj::jit {

struct SiteFact {
  enum class Kind : uint8_t {
    TypeChange,       // `subject` had the types `before`, and is given `values`
    MixedOperand,     // `subject` has the types `values`
    Overflow,         // ints give an int at times, and a float at others
    InexactDivision,  // so do divisions
    ManyReceivers,    // of the method `subject`; `values` are the first classes
    ManyCallees,      // of the callable `subject`
    ManyClasses,      // for a property or a type test
    SharedArray,      // `subject` is written to while something else holds it
    AccessByName,     // `subject` reaches the function's variables by name
    Destructor,       // freeing a value here runs PHP code
    FailedGuards,     // so the opcode `subject` was left to the engine
    NotCompiled,      // for the reason `subject`
    Declined,         // the opcode `subject` calls its handler, for the reason in `values`
  };
  static constexpr std::array kKindNames = {"type_change",    "mixed_operand", "overflow",      "inexact_division",
                                            "many_receivers", "many_callees",  "many_classes",  "shared_array",
                                            "access_by_name", "destructor",    "failed_guards", "not_compiled",
                                            "declined"};

  bool mixes_types() const { return kind >= Kind::MixedOperand && kind <= Kind::InexactDivision; }
  bool has_many_classes() const { return kind >= Kind::ManyReceivers && kind <= Kind::ManyClasses; }

  Kind kind;
  std::string subject{};
  std::vector<std::string> values{};
  std::vector<std::string> before{};
};

std::vector<std::string> type_names(vm::TypeSet types);

std::vector<SiteFact> facts_at(const Profile& profile, const vm::Instr& instr);
// By line: where the opline's mixed variables get other types, in ways that facts_at() cannot see.
std::vector<std::pair<uint32_t, SiteFact>> unseen_changes(const Profile& profile, const vm::Instr& user);

}  // namespace tj::jit
