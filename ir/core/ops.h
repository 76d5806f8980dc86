// The op table. The printer and parser use the names, the verifier the types, the passes the effects.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tj::ir {

// Int is 64 bits, and also holds pointers, type tags and truth values (0 or 1).
// Any occurs only in this table, for operands and results that may be of either type.
enum class Type : uint8_t { Void, Int, Float, Any };

enum Effect : uint16_t {
  kPure = 0,
  kCommutes = 1 << 0,
  kFloating = 1 << 1,    // belongs to no block and needs no register: each use makes it anew
  kCompares = 1 << 2,    // tests its first two operands with Instr::cond
  kMayExit = 1 << 3,     // carries a snapshot
  kReads = 1 << 4,       // reads the memory in Instr::alias, and has no other effect
  kWrites = 1 << 5,      // writes the memory in Instr::alias, and may read any; stays even if unused
  kCalls = 1 << 6,       // clobbers registers
  kTerminator = 1 << 7,  // ends a block
  kVariadic = 1 << 8,    // takes any number of operands
  kMayTrap = 1 << 9,     // is safe only behind the guards and branches that precede it
  kAddress = 1 << 10,    // a constant that points at something
  kAside = 1 << 11,      // now and then calls a C function, on a path of its own that keeps the registers
};

// clang-format off
#define TJ_OPS(OP) /* id, text, effects, result, operands... */                                                      \
  /* imm is the value (its bits, for a float). */                                                                    \
  OP(Constant,     "const",        kFloating,                      Any,   )                                          \
  /* imm is an address. These four are in the order of Lifetime. */                                                  \
  OP(EngineAddress,  "engine",     kFloating | kAddress,       Int,   )                                              \
  OP(SharedAddress,  "shared",     kFloating | kAddress,       Int,   )                                              \
  OP(ProcessAddress, "process",    kFloating | kAddress,       Int,   )                                              \
  OP(RequestAddress, "request",    kFloating | kAddress,       Int,   )                                              \
  /* The address of the region's root frame, plus imm. */                                                            \
  OP(FrameAddress, "frame",        kFloating,                      Int,   )                                          \
  /* One operand for each predecessor, in their order. */                                                            \
  OP(Phi,          "phi",          kVariadic,                      Any,   )                                          \
  /* Integer arithmetic wraps. Shift counts are taken modulo 64. */                                                  \
  OP(Add,          "add",          kCommutes,                      Int,   Int, Int)                                  \
  OP(Sub,          "sub",          kPure,                          Int,   Int, Int)                                  \
  OP(Mul,          "mul",          kCommutes,                      Int,   Int, Int)                                  \
  /* The upper 64 bits of the signed product. */                                                                     \
  OP(MulHigh,      "mul.high",     kCommutes,                      Int,   Int, Int)                                  \
  OP(And,          "and",          kCommutes,                      Int,   Int, Int)                                  \
  OP(Or,           "or",           kCommutes,                      Int,   Int, Int)                                  \
  OP(Xor,          "xor",          kCommutes,                      Int,   Int, Int)                                  \
  OP(Shl,          "shl",          kPure,                          Int,   Int, Int)                                  \
  OP(Sar,          "sar",          kPure,                          Int,   Int, Int)                                  \
  OP(Shr,          "shr",          kPure,                          Int,   Int, Int)                                  \
  /* Signed and truncating. The divisor is not 0, and the quotient fits. */                                          \
  OP(Div,          "div",          kMayTrap,                       Int,   Int, Int)                                  \
  OP(Mod,          "mod",          kMayTrap,                       Int,   Int, Int)                                  \
  /* These exit on signed overflow, even if the result is unused. */                                                 \
  OP(AddChecked,   "add.checked",  kCommutes | kMayExit,           Int,   Int, Int)                                  \
  OP(SubChecked,   "sub.checked",  kMayExit,                       Int,   Int, Int)                                  \
  OP(MulChecked,   "mul.checked",  kCommutes | kMayExit,           Int,   Int, Int)                                  \
  /* IEEE 754, bit for bit but for the sign and payload of a NaN. */                                                 \
  OP(FAdd,         "fadd",         kCommutes,                      Float, Float, Float)                              \
  OP(FSub,         "fsub",         kPure,                          Float, Float, Float)                              \
  OP(FMul,         "fmul",         kCommutes,                      Float, Float, Float)                              \
  OP(FDiv,         "fdiv",         kPure,                          Float, Float, Float)                              \
  OP(FSqrt,        "fsqrt",        kPure,                          Float, Float)                                     \
  OP(FAbs,         "fabs",         kPure,                          Float, Float)                                     \
  OP(FFloor,       "ffloor",       kPure,                          Float, Float)                                     \
  OP(FCeil,        "fceil",        kPure,                          Float, Float)                                     \
  OP(IntToFloat,   "to_float",     kPure,                          Float, Int)                                       \
  /* Truncates. It gives any value for NaN and for what is out of range. */                                          \
  OP(FloatToInt,   "to_int",       kPure,                          Int,   Float)                                     \
  OP(BitsToFloat,  "as_float",     kPure,                          Float, Int)                                       \
  OP(FloatToBits,  "as_int",       kPure,                          Int,   Float)                                     \
  /* 1 if the condition holds, else 0. */                                                                            \
  OP(Compare,      "cmp",          kCompares,                      Int,   Any, Any)                                  \
  /* The third operand if the condition holds for the first two, else the fourth. */                                 \
  OP(Select,       "select",       kCompares,                      Int,   Any, Any, Int, Int)                        \
  /* At the first operand plus imm, of Instr::width. A store's value is a Float just if its width is. */             \
  OP(Load,         "load",         kReads | kMayTrap,              Any,   Int)                                       \
  OP(Store,        "store",        kWrites,                        Void,  Int, Any)                                  \
  /* Exits unless the condition holds. */                                                                            \
  OP(Guard,        "guard",        kCompares | kMayExit,           Void,  Any, Any)                                  \
  /* Exits unless the machine's stack pointer is above the word at the address in imm. */                            \
  OP(GuardStack,   "guard.stack",  kMayExit,                       Void,  )                                          \
  /* Ends the block before a loop, and lends its snapshot to guards hoisted out of the loop. Emits nothing. */       \
  OP(Checkpoint,   "checkpoint",   kMayExit,                       Void,  )                                          \
  /* Tag and payload of a value. They do nothing unless the tag has kCountedTagBits. imm holds their flags. */       \
  OP(Retain,       "retain",       kWrites,                        Void,  Int, Int)                                  \
  /* Never runs PHP code: it puts that off and exits, after the release. */                                          \
  OP(Release,      "release",      kWrites | kMayExit,             Void,  Int, Int)                                  \
  /* For a value whose freeing is known to run no PHP code. */                                                       \
  OP(ReleaseQuiet, "release.quiet", kWrites,                       Void,  Int, Int)                                  \
  /* May run destructors, so the frames are in memory. */                                                            \
  OP(ReleaseNow,   "release.now",  kWrites,                        Void,  Int, Int)                                  \
  /* A C function at imm, named Instr::name, of up to six Ints and two Floats. The result may be Void. */            \
  OP(Call,         "call",         kWrites | kCalls | kVariadic,   Any,   )                                          \
  OP(CallPure,     "call.pure",    kReads | kCalls | kVariadic | kMayTrap, Any, )                                    \
  /* The third operand, unless the condition holds. Then a C function gets the rest, up to four Ints, and decides.    */ \
  OP(CallIf,       "call.if",      kWrites | kAside | kCompares | kVariadic, Any, )                                  \
  OP(CallPureIf,   "call.pure_if", kReads | kAside | kCompares | kVariadic | kMayTrap, Int, )                        \
  /* A CallIf that exits if the function gives 0. */                                                                 \
  OP(CheckIf,      "check.if",     kWrites | kAside | kCompares | kVariadic | kMayExit, Any, )                       \
  /* A Call with the first operand, a constant, that makes a value with a count of 1 and no destructor. It holds      */ \
  /* the tagged values from the second operand's offset on or, if that is negative, those behind a pointer there.     */ \
  OP(Allocate,     "allocate",     kWrites | kCalls,               Int,   Int, Int)                                  \
  /* The engine's handler at imm, for a frame and an opline. Gives the next opline. */                               \
  OP(CallHandler,  "call.handler", kWrites | kCalls,               Int,   Int, Int)                                  \
  /* Runs a frame to its end with the code at the second operand. No register survives. */                           \
  OP(CallRegion,   "call.region",  kWrites | kCalls,               Void,  Int, Int)                                  \
  OP(Jump,         "jump",         kTerminator,                    Void,  )                                          \
  /* To the first successor if the condition holds, else to the second. */                                           \
  OP(Branch,       "branch",       kTerminator | kCompares,        Void,  Any, Any)                                  \
  /* To the successor that Block::cases names for the operand, which is known to be in range. */                     \
  OP(Switch,       "switch",       kTerminator,                    Void,  Int)                                       \
  OP(Exit,         "exit",         kTerminator | kMayExit,         Void,  )                                          \
  /* All state is in memory, and the interpreter goes on at this opline. */                                          \
  OP(Leave,        "leave",        kTerminator,                    Void,  Int)                                       \
  /* The root frame has returned. */                                                                                 \
  OP(Return,       "return",       kTerminator,                    Void,  )                                          \
  /* The code at the operand takes the root frame over. */                                                           \
  OP(TailCall,     "tail_call",    kTerminator,                    Void,  Int)
// clang-format on

#define TJ_OP_ID(id, ...) id,
enum class Op : uint8_t { TJ_OPS(TJ_OP_ID) };
#undef TJ_OP_ID

// What an address points at. Code may hold one only if it is good wherever, and for as long as, the code can run.
enum class Lifetime : uint8_t {
  Engine,   // PHP's own data and that of its extensions, which all workers of a pool have in the same place
  Shared,   // opcache's memory, until it restarts
  Process,  // the JIT's cells in this process
  Request,  // anything that goes when the request ends
};
constexpr Op address_op(Lifetime lifetime) {
  return static_cast<Op>(static_cast<uint8_t>(Op::EngineAddress) + static_cast<uint8_t>(lifetime));
}

inline constexpr size_t kMaxFixedOperands = 4;
// Of an op with kAside.
inline constexpr size_t kFirstAsideArgument = 3, kMaxAsideArguments = 4;

struct OpInfo {
  std::string_view text;
  unsigned effects;
  Type result;
  std::array<Type, kMaxFixedOperands> operands;  // Void after the last
};

namespace detail {
using enum Type;
#define TJ_OP_INFO(id, text, effects, result, ...) OpInfo{text, effects, result, {__VA_ARGS__}},
inline constexpr std::array kOps = {TJ_OPS(TJ_OP_INFO)};
#undef TJ_OP_INFO
}  // namespace detail

inline constexpr size_t kOpCount = detail::kOps.size();
constexpr const OpInfo& info(Op op) { return detail::kOps[static_cast<size_t>(op)]; }
constexpr bool has(Op op, unsigned effects) { return (info(op).effects & effects) != 0; }
constexpr bool is_constant(Op op) { return op <= Op::RequestAddress; }

// Each condition is next to its negation. Eq to Ge compare signed Ints or Floats.
// With a NaN only Ne and the Not forms hold; those are for Floats alone, the last six for Ints alone.
enum class Cond : uint8_t {
  Eq,
  Ne,
  Lt,
  Ge,
  Le,
  Gt,
  NotLt,
  NotGe,
  NotLe,
  NotGt,
  Below,
  AboveEq,
  BelowEq,
  Above,
  NoBits,  // (a & b) == 0
  AnyBits,
};

inline constexpr std::array<std::string_view, 16> kCondNames = {
    "eq",     "ne",     "lt",    "ge",       "le",       "gt",    "not_lt",  "not_ge",
    "not_le", "not_gt", "below", "above_eq", "below_eq", "above", "no_bits", "any_bits"};

constexpr bool applies_to(Cond cond, Type operands) {
  return cond < Cond::NotLt || (cond < Cond::Below) == (operands == Type::Float);
}

// The condition that holds exactly when `cond` does not, for operands of this type.
constexpr Cond negate(Cond cond, Type operands) {
  const auto code = static_cast<uint8_t>(cond);
  constexpr uint8_t kToNotForm = static_cast<uint8_t>(Cond::NotLt) - static_cast<uint8_t>(Cond::Lt);
  if (operands != Type::Float || cond < Cond::Lt) return static_cast<Cond>(code ^ 1);
  return static_cast<Cond>(cond < Cond::NotLt ? code + kToNotForm : code - kToNotForm);
}

// The condition that gives the same answer with the operands swapped.
constexpr Cond mirror(Cond cond) {
  using enum Cond;
  switch (cond) {
    case Lt: return Gt;
    case Gt: return Lt;
    case Le: return Ge;
    case Ge: return Le;
    case NotLt: return NotGt;
    case NotGt: return NotLt;
    case NotLe: return NotGe;
    case NotGe: return NotLe;
    case Below: return Above;
    case Above: return Below;
    case BelowEq: return AboveEq;
    case AboveEq: return BelowEq;
    default: return cond;
  }
}

// Narrow loads extend with zeros, but for I32. Narrow stores truncate.
enum class Width : uint8_t { U8, U16, U32, I32, I64, F64 };
inline constexpr std::array<std::string_view, 6> kWidthNames = {"u8", "u16", "u32", "i32", "i64", "f64"};

constexpr Type type_of(Width width) { return width == Width::F64 ? Type::Float : Type::Int; }
constexpr int size_of(Width width) {
  constexpr std::array kSizes = {1, 2, 4, 4, 8, 8};
  return kSizes[static_cast<size_t>(width)];
}
constexpr bool has_width(Op op) { return op == Op::Load || op == Op::Store; }

// One bit for each class of memory. Two accesses can overlap only if their sets intersect; what the bits mean is
// the lowering's business. A load with an empty set reads memory that never changes while its address is valid.
using AliasSet = uint64_t;
inline constexpr AliasSet kNoMemory = 0;
inline constexpr AliasSet kAllMemory = ~AliasSet{0};
inline constexpr AliasSet kRefcounts = 1;
// For a load of memory that changes by itself, such as the interrupt flag: it is never merged or hoisted.
// Only the guard that follows it uses its value.
inline constexpr AliasSet kVolatile = kAllMemory;

// A counted value points at a 32-bit count, which is followed by 32 bits for the cycle collector.
inline constexpr int64_t kCountedTagBits = 0xff00;

constexpr bool is_release(Op op) { return op == Op::Release || op == Op::ReleaseQuiet || op == Op::ReleaseNow; }
constexpr bool counts_references(Op op) { return op == Op::Retain || is_release(op); }

enum RetainFlags : uint8_t {
  kForTemporary = 1 << 2,  // the count may be given back without telling the cycle collector
};

enum ReleaseFlags : uint8_t {
  kMayLeak = 1 << 0,         // if the value survives, the cycle collector may have to learn of it
  kMayBeReference = 1 << 1,  // with kMayLeak: it may be a PHP reference, whose content counts instead
};

}  // namespace tj::ir
