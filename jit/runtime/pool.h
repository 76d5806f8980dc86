// A worker's place in its server's pool.
#pragma once

#include <chrono>
#include <string>

#include "jit/pool/roster.h"
#include "jit/pool/window.h"
#include "jit/runtime/catalogue.h"
#include "jit/runtime/worker.h"

namespace tj::jit {

// It is made before the workers are forked, so all that it points at is at the same address in each.
class Pool final : public SharedSubjects {
 public:
  // Throws std::system_error.
  Pool(size_t buffer_bytes, size_t common_bytes);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // From the shared tables.
  void* allocate(size_t bytes) override;
  Subject* find(const vm::Opline* opcodes, const vm::Class* scope) override;
  Subject* add(Subject& subject) override;
  std::atomic<uint32_t>& epoch() override { return catalogue->epoch; }

  static constexpr uint32_t kMostRoots = Window::kCellBytes / sizeof(RootCells);
  RootCells& cells_of(uint32_t root) const { return reinterpret_cast<RootCells*>(window.cells())[root]; }
  // The generation's part of the window.
  std::span<const uint8_t> code() const;

  Window window;
  CodeBuffer common;  // It has the routines, and what all compiled code addresses.
  Roster& roster;
  const size_t extension_count;

  // The rest is each worker's own.
  Seat* seat = nullptr;
  Seat* seat_for_child = nullptr;
  Party* party = nullptr;
  uint64_t party_key = 0;
  uint64_t engine_key = 0;
  uint64_t request_key = 0;        // This is of the settings with which the request began.
  Catalogue* catalogue = nullptr;  // It is null while the worker is in no generation.
  uint32_t generation = 0;
  uint32_t restarts = 0;
  size_t code_capacity = 0;
  const Change* last_change = nullptr;
  uint32_t prepared_cells = 0;
  bool holds_lease = false;
  bool has_failed = false;  // The system has refused something, so the worker leaves for good.
  std::chrono::nanoseconds last_exchange{};
  // The party has had these parts of the worker's counters.
  uint64_t reported_exits = 0;
  uint64_t reported_errors = 0;
  uint64_t reported_nanoseconds = 0;
};

// These give null where code is not shared.
inline Catalogue* catalogue() { return worker().pool != nullptr ? worker().pool->catalogue : nullptr; }
inline Pool* shared_pool() { return catalogue() != nullptr ? worker().pool : nullptr; }

inline Nanos steady_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace tj::jit
