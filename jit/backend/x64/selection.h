// Instruction selection: covers the graph with nodes, each of which becomes one short machine sequence.
#pragma once

#include "jit/backend/backend.h"
#include "jit/backend/regalloc/program.h"

namespace tj::jit {

inline constexpr uint8_t kNoUse = 0xff;

// Uses are numbered within their node.
struct Operand {
  enum class Kind : uint8_t {
    None,
    Value,      // `use`
    Immediate,  // `number`, of any size
    Memory,     // at `use` + (`index_use` << `scale`) + `number`; the base is in a register or is a frame address
    Absolute,   // at `number`, which is in reach
  };

  Kind kind = Kind::None;
  uint8_t use = kNoUse;
  uint8_t index_use = kNoUse;
  uint8_t scale = 0;
  int64_t number = 0;

  bool is_memory() const { return kind >= Kind::Memory; }
  bool is_immediate() const { return kind == Kind::Immediate; }
};

enum class Form : uint8_t {
  Move,     // result = first, read at `width`; the two may be of different classes
  Store,    // first = second
  Update,   // first = first `op` second, in memory
  Address,  // result = the address of first
  Binary,   // result = first `op` second; also the checked ops
  Shift,
  Wide,  // rax `op` first, into rax or rdx
  FloatBinary,
  FloatUnary,
  IntToFloat,
  FloatToInt,
  Compare,  // these four test first `cond` second, at `width`
  Select,   // uses 0 and 1 are its choices
  Guard,
  Branch,
  GuardStack,
  Retain,  // first is the tag, or None if it is known to be counted; second is the payload
  Release,
  Call,
  CallAside,  // tests as Compare does; use 0 is the usual result, and the arguments follow
  FrameCall,  // first is the frame, second the code
  Jump,
  Switch,
  Exit,
  Leave,
  Return,
  TailCall,
};

struct Pattern {
  Form form = Form::Jump;
  ir::Op op = ir::Op::Jump;
  ir::Cond cond = ir::Cond::Eq;  // for floats only Eq, Ne, Gt, Ge, NotGt and NotGe
  ir::Width width = ir::Width::I64;
  Operand first{};
  Operand second{};
};

struct Selection {
  Program program;
  ir::Vector<Pattern> patterns{};  // parallel to Program::nodes
  bool has_calls = false;
  bool saves_root_frame = false;  // some call's frame is not at a known offset from the root
};

// May add instructions to the graph, but no edges.
Selection select_instructions(ir::Graph& graph, const ir::Cfg& cfg, CodePlace place, const BackendOptions& options);

}  // namespace tj::jit
