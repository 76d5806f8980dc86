#include "jit/runtime/pool.h"

#include <sys/mman.h>

#include <system_error>

#include "jit/config/settings.h"
#include "vm/hooks/server.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

constexpr size_t kRoutineBytes = size_t{64} << 10;
constexpr size_t kLeastCodeBytes = size_t{64} << 20;
// Generations take turns at the places that the window has. A perf map, which cannot say that an address has changed
// its meaning, gets at least so many.
constexpr size_t kPlacesForPerfMap = 4;
constexpr size_t kBackingStep = size_t{256} << 10;

size_t window_bytes(size_t buffer_bytes) {
  return std::max(buffer_bytes, kLeastCodeBytes * (settings().perf == PerfMode::Map ? kPlacesForPerfMap : 1));
}

// A region's tables and recordings take about four times as much as its code.
size_t table_bytes(size_t buffer_bytes) {
  return std::min(5 * std::max(buffer_bytes, kLeastCodeBytes), size_t{2} << 30);
}

Roster& map_roster() {
  void* memory = mmap(nullptr, sizeof(Roster), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
  return *static_cast<Roster*>(memory);
}

}  // namespace

Pool::Pool(size_t buffer_bytes, size_t common_bytes)
    : window(window_bytes(buffer_bytes), table_bytes(buffer_bytes), vm::layout().globals),
      common(kRoutineBytes, common_bytes, vm::layout().globals),
      roster(map_roster()),
      extension_count(vm::extension_count()) {}

Pool::~Pool() { munmap(&roster, sizeof(Roster)); }

void* Pool::allocate(size_t bytes) {
  bytes = (bytes + alignof(void*) - 1) / alignof(void*) * alignof(void*);
  const size_t room = window.tables().size() - sizeof(Catalogue) - kBackingStep;
  const size_t start = catalogue->table_bytes.fetch_add(bytes);
  const size_t end = start + bytes;
  if (end > room / 4 * 3) catalogue->is_full = true;
  if (end > room) return nullptr;
  // A slower worker may put a lower mark back, which costs another call and no more.
  if (const size_t backed = catalogue->backed_bytes; end > backed) {
    if (!window.back_tables(sizeof(Catalogue) + backed, end + kBackingStep - backed)) {
      catalogue->is_full = true;
      return nullptr;
    }
    catalogue->backed_bytes = end + kBackingStep;
  }
  return window.tables().data() + sizeof(Catalogue) + start;
}

Subject* Pool::find(const vm::Opline* opcodes, const vm::Class* scope) {
  const SharedSubject* found = catalogue->subjects.find({word_of(opcodes), word_of(scope)});
  return found != nullptr ? found->subject : nullptr;
}

Subject* Pool::add(Subject& subject) {
  const auto fill = [&](SharedSubject& entry) {
    entry.subject = &subject;
    return true;
  };
  const SharedSubject* added =
      catalogue->subjects.find_or_add({word_of(subject.code.opcodes), word_of(subject.code.scope)}, *this, fill);
  return added != nullptr ? added->subject : nullptr;
}

std::span<const uint8_t> Pool::code() const {
  const size_t stride = (code_capacity + kCodeAlignment - 1) / kCodeAlignment * kCodeAlignment;
  const size_t places = window.code().size() / stride;
  return window.code().subspan(generation % places * stride, code_capacity);
}

}  // namespace tj::jit
