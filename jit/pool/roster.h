// Which workers of a server share code with which, and in which generation each is.
//
// A *party* is the workers that may run each other's code. It has one current *generation* of code and tables.
//
// Rule: nobody waits for anybody. Each change is one atomic store, so a worker may be killed or stopped between any
// two instructions. A worker names a generation in its seat before it uses it, and a generation is freed only once it
// is current nowhere and in no living worker's seat.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

namespace tj::jit {

struct Party {
  std::atomic<uint64_t> key;
  std::atomic<uint64_t> current;  // It has opcache's restarts in its upper half, and the generation in its lower.

  // These are since the server began.
  std::atomic<uint64_t> requests;
  std::atomic<uint64_t> compilations;
  std::atomic<uint64_t> compile_nanoseconds;
  std::atomic<uint64_t> exits;
  std::atomic<uint64_t> errors;
  std::atomic<uint64_t> generations;

  bool is_at(uint32_t restarts, uint32_t generation) const {
    return current == (uint64_t{restarts} << 32 | generation);
  }
};

struct Seat {
  // It is held for a child that is about to be forked.
  static constexpr pid_t kUnborn = -1;

  std::atomic<pid_t> owner;
  std::atomic<uint32_t> generation;
  std::atomic<const Party*> party;  // It is null for a script's own child.
  std::atomic<uint32_t> queue;      // So many roots wait for this worker to compile them.
};

bool is_alive(pid_t process);

// It starts as zeros, in memory that all workers share.
class Roster {
 public:
  // These give null if there is no room.
  Party* party_for(uint64_t key);
  Seat* take_seat(pid_t owner);

  // Gives the generation that the seat is then in. That is a new one if the party has none for these restarts, or only
  // `spent`. Gives nothing if the party knows of a later restart.
  std::optional<uint32_t> enter(Party& party, Seat& seat, uint32_t restarts, uint32_t spent);
  // For a child that has found no seat.
  void never_free(uint32_t generation);
  // Calls `free` for each generation that nobody can use any more.
  void sweep(uint32_t restarts, const std::function<void(uint32_t)>& free);

  struct Census {
    uint32_t workers = 0;
    uint32_t queue = 0;
  };
  Census census(const Party& party) const;

 private:
  bool is_seated(uint32_t generation) const;
  bool is_current(uint32_t generation) const;
  bool list(uint32_t generation);

  std::array<Party, 1024> parties_;
  std::array<Seat, 16384> seats_;
  std::atomic<uint32_t> used_seats_;
  std::atomic<uint32_t> last_generation_;
  std::array<std::atomic<uint32_t>, 2048> unfreed_;
};

}  // namespace tj::jit
