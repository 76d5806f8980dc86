// A callback's share in the loop of the built-in that drives it. See vm/helpers/drivers.h.
#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

namespace drive_at = vm::drive_at;

Ref drive_of(CallLowering& l) { return l.frames.word(l.frames.here(vm::frame_at::kReturnValue)); }

Ref drive_field(CallLowering& l, int32_t offset) { return l.b.load(Width::I64, drive_of(l), offset, alias::kScratch); }

int32_t argument_field(uint32_t number) { return drive_at::kArguments + static_cast<int32_t>(number * sizeof(void*)); }

// One step of the loop. Its paths that stop, before they have changed anything, meet where the frame just returns.
class Step {
 public:
  explicit Step(CallLowering& l) : l_(l), b_(l.b), stop_(b_.add_block()) { b_.graph().block(stop_).cold = true; }

  void take(const Value& result, Condition is_reusable) {
    const int32_t field = argument_field(l_.request.shape.argument_count - 1);
    const Ref element = drive_field(l_, field);
    const Ref next = b_.binary(Op::Add, element, drive_field(l_, drive_at::kStride));
    go_on_if({Cond::Ne, element, drive_field(l_, drive_at::kLast)});
    go_on_if(is_reusable);
    go_on_if(l_.is(disturbances(), Cond::Eq, 0));
    Value coming = l_.content_of({.base = next});
    coming.types |= vm::kIndirect;
    go_on_if(has_types(b_, coming, vm::kAnyValue));
    const Value leaving = l_.content_of({.base = element});
    use_result(result);
    if (vm::layout().drivers_hold_arguments) {
      b_.emit({.op = Op::ReleaseQuiet, .alias = ir::kRefcounts}, {leaving.tag, leaving.payload});
      b_.emit({.op = Op::Retain, .alias = ir::kRefcounts}, {coming.tag, coming.payload});
    }
    b_.store(Width::I64, drive_of(l_), field, next, alias::kScratch);
    l_.store({.base = drive_of(l_), .offset = drive_at::kResult}, l_.undefined());
  }

  ir::BlockId stop() const { return stop_; }

 private:
  void go_on_if(Condition test) {
    if (b_.decide(test) == true) return;
    const auto [goes_on, stops] = b_.branch(test);
    b_.graph().block(stops).cold = true;
    b_.enter(stops);
    b_.jump(stop_);
    b_.enter(goes_on);
  }

  // A destructor of one of the variables may have thrown, or have put this code out of date.
  Ref disturbances() {
    const Ref interrupt =
        b_.load(Width::U8, l_.addresses.in_engine(vm::layout().globals), vm::layout().interrupt, ir::kVolatile);
    const Condition is_current = l_.is_up_to_date();
    const Ref is_stale = b_.binary(Op::Xor, is_current.left, is_current.right);
    return b_.binary(Op::Or, b_.binary(Op::Or, l_.has_thrown().left, is_stale), interrupt);
  }

  void use_result(const Value& result) {
    if (l_.request.shape.driver == vm::Driver::Map) {
      const Ref place = drive_field(l_, drive_at::kOutput);
      const Ref next = b_.binary(Op::Add, place, drive_field(l_, drive_at::kStride));
      l_.store({.base = place, .memory = Memory::Elements}, result);
      b_.store(Width::I64, drive_of(l_), drive_at::kOutput, next, alias::kScratch);
    } else if (l_.request.shape.driver == vm::Driver::Filter) {
      go_on_if(has_types(b_, result, vm::kBool | vm::kNull | vm::kLong));
      const auto keep = [&] {
        go_on_if(
            l_.is_set(l_.call(TJ_HELPER(vm::keep_element), writes(ir::kRefcounts | alias::kScratch), drive_of(l_))));
      };
      l_.when(is_kept(result), keep);
    } else {
      const Place carried{.base = drive_of(l_), .offset = drive_at::kCarried};
      go_on_if(l_.is(l_.content_of(carried).tag, Cond::NoBits, ir::kCountedTagBits));
      l_.store(carried, result);
    }
  }

  Condition is_kept(const Value& verdict) {
    const Condition is_true = has_types(b_, verdict, vm::kTrue);
    if (!verdict.may_be(vm::kLong)) return is_true;
    return l_.is_set(b_.select(has_types(b_, verdict, vm::kLong), verdict.payload, b_.compare(is_true)));
  }

  CallLowering& l_;
  ir::Builder& b_;
  ir::BlockId stop_;
};

}  // namespace

void borrow_driven_arguments(CallLowering& l) {
  l.frames.current().is_running = false;
  for (uint32_t number = 0; number < l.request.shape.argument_count; ++number) {
    Value argument = l.content_of({.base = drive_field(l, argument_field(number))});
    argument.types = vm::kAnyValue;
    argument.lender = kLentForGood;
    l.frames.note_payload(argument);
    l.frames.put(l.frames.here(vm::frame_at::slot(number)), argument);
  }
}

void go_on_with_next_element(CallLowering& l, const Value& result, Condition is_reusable) {
  // The paths share the shadows, so none of them may load one.
  drive_of(l);
  Step step(l);
  step.take(result, is_reusable);
  Lowering::Fork stopped = l.fork_at(step.stop());
  l.begin_again();
  l.resume(std::move(stopped));
}

}  // namespace tj::jit
