// What the JIT's work costs and saves, in nanoseconds of a nominal machine.
//
// The policy adds these up in place of reading a clock, so a run makes the same decisions each time and can be
// bisected. Only their proportions matter. docs/architecture.md says how they were measured.
#pragma once

#include <cstdint>

namespace tj::jit {

using Nanos = int64_t;

namespace price {

// What the engine spends on compiling source.
inline constexpr Nanos kLoadedOpline = 120;

// What compiled code saves beside the interpreter.
inline constexpr Nanos kOplineSaved = 3;
inline constexpr Nanos kCallSaved = 15;  // The callee's region takes kEntry off, whoever calls it.

// What it loses.
inline constexpr Nanos kHandlerCall = 2;
inline constexpr Nanos kColdHelperCall = 12;
inline constexpr Nanos kEntry = 8;
inline constexpr Nanos kNestedCall = 40;  // The callee gets an interpreter of its own.
inline constexpr Nanos kOtherScope = 10;  // A trait's method or a closure has code, but not for this scope.
inline constexpr Nanos kExit = 120;

inline constexpr Nanos kRecordedOpline = 50;
inline constexpr Nanos kNewSite = 200;
inline constexpr Nanos kProfiledOpline = 100;  // for all of a function's, recorded or not

inline constexpr Nanos kCompilation = 45'000;
inline constexpr Nanos kCompiledOpline = 3'500;  // This is the guess until the graph is there.
inline constexpr Nanos kLoweredInstruction = 150;
inline constexpr Nanos kTranslatedInstruction = 290;
// The first compilation loads the allocator, and touches the compiler's pages.
inline constexpr Nanos kFirstCompilation = 1'500'000;

}  // namespace price
}  // namespace tj::jit
