// A function that a built-in calls again and again, without the engine. For the sources in vm/helpers.
#pragma once

#include <array>

#include "vm/helpers/callee_cells.h"
#include "vm/helpers/drivers.h"

namespace tj::vm {

struct Drive {
  zval result;
  zval carried;
  std::array<const zval*, 2> arguments;
  const zval* last;
  intptr_t stride;
  void* output;
  const Array* source;
};

// Its frame, and one count of its closure, serve each call in turn.
class Callback {
 public:
  // `call` is the built-in's frame. The callback is false if only the engine can call it.
  Callback(const Frame* call, const zval* callable, CallShape shape);
  Callback(const Callback&) = delete;
  ~Callback();

  explicit operator bool() const { return frame_ != nullptr; }
  const Function* function() const { return frame_->func; }

  // Calls it with the drive's arguments. The drive's result is undefined if the call threw, or was not made because an
  // earlier one had. With a shape that repeats, the drive may have moved on.
  [[gnu::always_inline]] void call(bool has_references) {
    ZVAL_UNDEF(&drive.result);
    if (EG(exception) != nullptr) return;
    has_references ? interpret() : run_from_cell(frame_, cell_);
    if (ZEND_CALL_INFO(frame_) != info_) restore_frame();
    EG(vm_stack_top) = top_;
    if (zend_atomic_bool_load_ex(&EG(vm_interrupt))) serve_interrupt();
  }

  Drive drive;

 private:
  void interpret();
  void restore_frame();
  [[gnu::cold]] void serve_interrupt();

  Frame* frame_ = nullptr;
  const void* const* cell_ = nullptr;
  zval* top_ = nullptr;
  uint32_t info_ = 0;
};

}  // namespace tj::vm
