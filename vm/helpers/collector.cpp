#include "vm/helpers/collector.h"

#include <array>
#include <span>

#include "vm/helpers/early_frees.h"
#include "vm/helpers/memory.h"
#include "vm/hooks/assumptions.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

// Asking the collector how full it is costs more than adding a suspect.
constexpr int32_t kSuspectsBetweenChecks = 128;
// While a collection is running its destructors, another cannot start.
constexpr int32_t kSuspectsAfterRefusal = 10'000;

zend_gc_status collector_status() {
  zend_gc_status status;
  zend_gc_get_status(&status);
  return status;
}

bool is_past_threshold(const zend_gc_status& status) {
  return status.num_roots >= status.threshold && gc_enabled() && !gc_protected();
}

// The engine adapts its threshold only after a collection that it began itself. It begins one when no slot of the
// buffer is free, so empty arrays are offered as suspects until then.
bool provoke_collection(uint32_t runs_before) {
  std::array<zend_array*, size_t{2} * kSuspectsBetweenChecks> fillers{};
  size_t count = 0;
  while (count < fillers.size() && collector_status().runs == runs_before) {
    fillers[count] = zend_new_array(0);
    gc_possible_root(reinterpret_cast<Counted*>(fillers[count++]));
  }
  for (zend_array* filler : std::span(fillers).first(count)) zend_array_destroy(filler);
  return collector_status().runs != runs_before;
}

}  // namespace

Counted* suspect_in(Counted* counted) {
  if (GC_TYPE_INFO(counted) == GC_REFERENCE) {
    const zval* content = &reinterpret_cast<zend_reference*>(counted)->val;
    if (!Z_COLLECTABLE_P(content)) return nullptr;
    counted = Z_COUNTED_P(content);
  }
  return GC_MAY_LEAK(counted) ? counted : nullptr;
}

void report_moved_element(uint64_t tag, uint64_t payload) {
  const zval element = to_zval(tag, payload);
  if (thread().collector.has_suspects_in_arrays) report_if_suspect(&element);
}

void add_suspect(Counted* suspect) {
  // While it is disabled, the collector grows its buffer instead of running.
  const bool was_enabled = gc_enable(false);
  gc_possible_root(suspect);
  gc_enable(was_enabled);
  Collector& collector = thread().collector;
  if (++collector.unchecked_suspects != kSuspectsBetweenChecks) return;
  collector.unchecked_suspects = 0;
  // Some paths have no exit at which a destructor may run.
  if (collector.is_due) raise_interrupt();
  collector.is_due = is_past_threshold(collector_status());
}

uint64_t report_if_suspect(const Zval* value) {
  if (Counted* suspect = Z_REFCOUNTED_P(value) ? suspect_in(Z_COUNTED_P(value)) : nullptr) add_suspect(suspect);
  return thread().collector.is_due ? 1 : 0;
}

bool collection_is_due() { return thread().collector.is_due; }

void collect_if_due() {
  if (!thread().collector.is_due) return;
  thread().collector.is_due = false;
  const zend_gc_status status = collector_status();
  if (!is_past_threshold(status)) return;
  for (Frame* frame = EG(current_execute_data); frame != nullptr; frame = frame->prev_execute_data) {
    if (frame->func != nullptr && ZEND_USER_CODE(frame->func->type)) clear_early_frees(frame, frame->opline, 0);
  }
  if (provoke_collection(status.runs)) return;
  gc_collect_cycles();
  if (collector_status().runs == status.runs)
    thread().collector.unchecked_suspects = kSuspectsBetweenChecks - kSuspectsAfterRefusal;
}

// A collection forgets the suspects that it finds alive, and the engine frees temporaries without reporting them.
void collect_at_interrupt(Frame* frame) {
  if (EG(exception) != nullptr) return;
  // A built-in's arguments are about to be freed.
  if (!ZEND_USER_CODE(frame->func->type)) return raise_interrupt();
  const Opline* opline = frame->opline;
  collect_if_due();
  // The engine reports live temporaries again, but not the result that comes back from a finally block.
  if (opline->opcode == ZEND_RETURN && (opline->op1_type & (IS_TMP_VAR | IS_VAR)) != 0)
    report_if_suspect(ZEND_CALL_VAR(frame, opline->op1.var));
}

}  // namespace tj::vm
