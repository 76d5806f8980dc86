#include "jit/pool/roster.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <random>
#include <set>
#include <vector>

#include "tests/unit/catch.h"

namespace tj::jit {
namespace {

pid_t ended_process() {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  return child;
}

std::vector<uint32_t> swept(Roster& roster, uint32_t restarts) {
  std::vector<uint32_t> freed;
  roster.sweep(restarts, [&](uint32_t generation) { freed.push_back(generation); });
  return freed;
}

TEST_CASE("workers with the same key meet in one generation, and others do not") {
  const auto roster = std::make_unique<Roster>();
  const auto enter = [&](uint64_t key) {
    return roster->enter(*roster->party_for(key), *roster->take_seat(getpid()), 0, 0);
  };
  const std::optional<uint32_t> first = enter(7);
  REQUIRE(first);
  CHECK(enter(7) == first);
  CHECK(enter(8) != first);
}

TEST_CASE("a worker that has missed a restart enters nothing") {
  const auto roster = std::make_unique<Roster>();
  Party& party = *roster->party_for(1);
  REQUIRE(roster->enter(party, *roster->take_seat(getpid()), 1, 0));
  Seat& late = *roster->take_seat(getpid());
  CHECK(!roster->enter(party, late, 0, 0));
  CHECK(late.generation == 0);
}

TEST_CASE("a dead worker holds neither its seat nor its generation") {
  const auto roster = std::make_unique<Roster>();
  Party& party = *roster->party_for(1);
  Seat& living = *roster->take_seat(getpid());
  Seat& dead = *roster->take_seat(ended_process());
  const uint32_t old = roster->enter(party, dead, 0, 0).value_or(0);
  REQUIRE(roster->enter(party, living, 0, old) != old);
  CHECK(swept(*roster, 0) == std::vector{old});
  CHECK(roster->take_seat(getpid()) == &dead);
}

TEST_CASE("each generation is freed once, and only when nobody can use it") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const auto roster = std::make_unique<Roster>();
  std::vector<Seat*> seats(6);
  std::ranges::generate(seats, [&] { return roster->take_seat(getpid()); });
  std::set<uint32_t> entered;
  std::set<uint32_t> freed;
  uint32_t restarts = 0;
  const auto sweep = [&] {
    for (const uint32_t generation : swept(*roster, restarts)) {
      REQUIRE(freed.insert(generation).second);
      REQUIRE(std::ranges::none_of(seats, [&](const Seat* seat) { return seat->generation == generation; }));
    }
  };
  for (int step = 0; step < 2000; ++step) {
    const size_t worker = random() % seats.size();
    restarts += random() % 50 == 0 ? 1 : 0;
    const uint32_t spent = random() % 8 == 0 ? seats[worker]->generation.load() : 0;
    const uint32_t generation =
        roster->enter(*roster->party_for(1 + worker % 2), *seats[worker], restarts, spent).value_or(0);
    REQUIRE((generation != 0 && generation != spent && !freed.contains(generation)));
    entered.insert(generation);
    if (random() % 4 == 0) sweep();
  }
  for (Seat* seat : seats) seat->generation = 0;
  ++restarts;
  sweep();
  CHECK(freed == entered);
}

}  // namespace
}  // namespace tj::jit
