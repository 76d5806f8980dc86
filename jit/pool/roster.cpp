#include "jit/pool/roster.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <span>

namespace tj::jit {
namespace {

uint32_t restarts_in(uint64_t current) { return current >> 32; }
uint32_t generation_in(uint64_t current) { return static_cast<uint32_t>(current); }

}  // namespace

// Another user's process refuses the signal, which shows that it is there.
bool is_alive(pid_t process) { return process < 0 || (process != 0 && (kill(process, 0) == 0 || errno != ESRCH)); }

Party* Roster::party_for(uint64_t key) {
  key = std::max<uint64_t>(key, 1);
  for (Party& party : parties_) {
    uint64_t found = party.key;
    if ((found == 0 && party.key.compare_exchange_strong(found, key)) || found == key) return &party;
  }
  return nullptr;
}

Seat* Roster::take_seat(pid_t owner) {
  for (uint32_t number = 0; number < seats_.size(); ++number) {
    Seat& seat = seats_[number];
    pid_t last_owner = seat.owner;
    if (is_alive(last_owner)) continue;
    uint32_t used = used_seats_;
    while (used <= number && !used_seats_.compare_exchange_weak(used, number + 1)) continue;
    if (!seat.owner.compare_exchange_strong(last_owner, owner)) continue;
    seat.party = nullptr;
    seat.generation = seat.queue = 0;
    return &seat;
  }
  return nullptr;
}

bool Roster::list(uint32_t generation) {
  return std::ranges::any_of(unfreed_, [generation](std::atomic<uint32_t>& entry) {
    uint32_t none = 0;
    return entry.compare_exchange_strong(none, generation);
  });
}

std::optional<uint32_t> Roster::enter(Party& party, Seat& seat, uint32_t restarts, uint32_t spent) {
  for (uint64_t current = party.current; restarts_in(current) <= restarts; current = party.current) {
    const uint32_t known = generation_in(current);
    if (restarts_in(current) == restarts && known != 0 && known != spent) {
      seat.generation = known;
      // It may have been replaced and freed just before the seat named it.
      if (party.current == current) return known;
      continue;
    }
    const uint32_t made = seat.generation = ++last_generation_;
    if (!list(made)) break;
    if (party.current.compare_exchange_strong(current, uint64_t{restarts} << 32 | made)) {
      ++party.generations;
      return made;
    }
  }
  seat.generation = 0;
  return std::nullopt;
}

void Roster::never_free(uint32_t generation) {
  for (std::atomic<uint32_t>& entry : unfreed_) {
    uint32_t listed = generation;
    entry.compare_exchange_strong(listed, 0);
  }
}

bool Roster::is_seated(uint32_t generation) const {
  return std::ranges::any_of(std::span(seats_).first(used_seats_), [generation](const Seat& seat) {
    return seat.generation == generation && is_alive(seat.owner);
  });
}

bool Roster::is_current(uint32_t generation) const {
  for (const Party& party : parties_) {
    if (party.key == 0) break;
    if (generation_in(party.current) == generation) return true;
  }
  return false;
}

// With no seat in it, its maker is done, so one that is not current then never will be. The second look at the seats
// finds those that entered before it was replaced.
void Roster::sweep(uint32_t restarts, const std::function<void(uint32_t)>& free) {
  for (Party& party : parties_) {
    if (party.key == 0) break;
    uint64_t current = party.current;
    if (restarts_in(current) < restarts) party.current.compare_exchange_strong(current, uint64_t{restarts} << 32);
  }
  for (std::atomic<uint32_t>& entry : unfreed_) {
    uint32_t generation = entry;
    if (generation == 0 || is_current(generation)) continue;
    if (is_seated(generation) || is_current(generation) || is_seated(generation) || entry != generation) continue;
    free(generation);
    entry.compare_exchange_strong(generation, 0);
  }
}

Roster::Census Roster::census(const Party& party) const {
  Census census;
  for (const Seat& seat : std::span(seats_).first(used_seats_)) {
    if (seat.party != &party || !is_alive(seat.owner)) continue;
    ++census.workers;
    census.queue += seat.queue;
  }
  return census;
}

}  // namespace tj::jit
