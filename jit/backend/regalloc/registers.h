// The registers of x86-64 in one numbering: 0 to 15 are the general ones as encoded, 16 to 31 are xmm0 to xmm15.
#pragma once

#include <bit>
#include <cstdint>

#include "jit/backend/location.h"

namespace tj::jit {

using Register = uint8_t;
using RegisterSet = uint32_t;

inline constexpr Register kRax = 0, kRcx = 1, kRdx = 2, kRbx = 3, kRsp = 4, kRbp = 5, kRsi = 6, kRdi = 7;
inline constexpr Register kR8 = 8, kR9 = 9, kR12 = 12, kR13 = 13, kR15 = 15, kXmm0 = 16;
inline constexpr Register kRootFrame = 14;
// No value stays in these two from one node to the next.
inline constexpr Register kScratch = 11, kSseScratch = 31;
inline constexpr Register kRegisterCount = 32;
inline constexpr Register kNoRegister = 0xff;

constexpr RegisterSet only(Register reg) { return RegisterSet{1} << reg; }
constexpr bool contains(RegisterSet set, Register reg) { return reg != kNoRegister && (set & only(reg)) != 0; }
constexpr Register first_of(RegisterSet set) { return std::countr_zero(set); }

inline constexpr RegisterSet kGeneralRegisters = 0xffff;
inline constexpr RegisterSet kSseRegisters = ~kGeneralRegisters;
inline constexpr RegisterSet kAllocatable = ~(only(kRsp) | only(kRootFrame) | only(kScratch) | only(kSseScratch));
inline constexpr RegisterSet kCalleeSaved = only(kRbx) | only(kRbp) | only(kR12) | only(kR13) | only(kR15);
inline constexpr RegisterSet kCallerSaved = kAllocatable & ~kCalleeSaved;

inline constexpr int32_t kSlotBytes = 8;

// Iterates over a copy of a set: `for (const Register reg : Each{set})`.
struct Each {
  RegisterSet rest;

  Each begin() const { return *this; }
  static Each end() { return {0}; }
  Register operator*() const { return first_of(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Each&) const = default;
};

constexpr Location in_register(Register reg) {
  return Location{reg < kXmm0 ? Location::Kind::General : Location::Kind::Float, reg % kXmm0};
}

constexpr Register register_at(Location location) {
  if (location.kind == Location::Kind::General) return location.index;
  return location.kind == Location::Kind::Float ? kXmm0 + location.index : kNoRegister;
}

// Whether the location names a floating value, and not a place that holds one.
constexpr bool is_floating(Location location) { return location.kind >= Location::Kind::Constant; }

// Numbers the places densely: registers, then stack slots.
constexpr uint32_t place_number(Location place) {
  return place.kind == Location::Kind::Stack ? kRegisterCount + place.index / kSlotBytes : register_at(place);
}

}  // namespace tj::jit
