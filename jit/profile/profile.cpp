#include "jit/profile/profile.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tj::jit {
namespace {

constexpr uint32_t kChunk = Recording::kSitesPerChunk;

uint32_t chunks_for(const vm::Code& code) { return (code.size + kChunk - 1) / kChunk; }
size_t bytes_of_loop(uint32_t variables) { return sizeof(LoopRecord) + variables * sizeof(vm::TypeSet); }

}  // namespace

Subject* Subject::make(const vm::Function* function, Store& store) {
  auto* subject = static_cast<Subject*>(store.allocate(sizeof(Subject) + vm::Code::storage_bytes(function)));
  return subject != nullptr ? new (subject) Subject{vm::Code(function, subject + 1)} : nullptr;
}

// Of two workers that make the same part, one wins and both use that.
template <typename Part, typename Make>
Part* Profile::part_at(Part*& link, Make make) {
  Part* known = read(link);
  if (known != nullptr) return known;
  Part* made = make();
  return __atomic_compare_exchange_n(&link, &known, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? made : known;
}

Site& Profile::site_to_change(uint32_t index) {
  Site** chunks = part_at(recording_->chunks, [&] { return store_.zeros<Site*>(chunks_for(code)); });
  Site* chunk =
      chunks != nullptr ? part_at(chunks[index / kChunk], [&] { return store_.zeros<Site>(kChunk); }) : nullptr;
  if (chunk != nullptr) return chunk[index % kChunk];
  return *(lost_site_ != nullptr ? lost_site_ : lost_site_ = own_store_.zeros<Site>());
}

const LoopRecord& Profile::loop(uint32_t head) const {
  LoopRecord** loops = read(recording_->loops);
  const LoopRecord* record = loops != nullptr ? read(loops[flow.loop_at(head) - flow.loops().data()]) : nullptr;
  return record != nullptr ? *record : kUnseenLoop;
}

LoopRecord& Profile::loop_to_change(uint32_t head) {
  LoopRecord** loops = part_at(recording_->loops, [&] {
    recording_->loop_count = flow.loops().size();
    return store_.zeros<LoopRecord*>(flow.loops().size());
  });
  const auto make = [&] {
    const uint32_t variables = std::min(code.variable_count, LoopRecord::kMostVariables);
    void* place = store_.allocate(bytes_of_loop(variables));
    return place != nullptr ? new (place) LoopRecord{{}, head, 0, variables} : nullptr;
  };
  LoopRecord* record = loops != nullptr ? part_at(loops[flow.loop_at(head) - flow.loops().data()], make) : nullptr;
  if (record != nullptr) return *record;
  return *(lost_loop_ != nullptr ? lost_loop_ : lost_loop_ = own_store_.zeros<LoopRecord>());
}

void Profile::for_each_loop(const std::function<void(const LoopRecord&)>& visit) const {
  LoopRecord** loops = read(recording_->loops);
  for (uint32_t number = 0; loops != nullptr && number < recording_->loop_count; ++number) {
    if (const LoopRecord* record = read(loops[number])) visit(*record);
  }
}

uint32_t Profile::recorded_entries() const {
  if (!code.is_generator) return site(code.body_start).count;
  uint32_t yields = 0;
  for (uint32_t index = 0; index < code.size; ++index) {
    if (is_recorded(index) && code.decode(index).opcode == vm::Opcode::Yield) yields += site(index).count;
  }
  return yields;
}

bool Profile::replace_targets(Site& site, const vm::Class* type, const Callee* callee, uint32_t frame_bytes) {
  const Targets& old = site.targets();
  const Targets counts{std::max(old.largest_frame, frame_bytes),
                       static_cast<uint8_t>(old.class_count + (type != nullptr ? 1 : 0)),
                       static_cast<uint8_t>(old.callee_count + (callee != nullptr ? 1 : 0))};
  if (std::max(counts.class_count, counts.callee_count) > Targets::kMost) return false;
  void* place =
      store_.allocate(sizeof counts + counts.class_count * sizeof(void*) + counts.callee_count * sizeof(Callee));
  if (place == nullptr) return false;
  auto* targets = new (place) Targets(counts);
  auto* classes = std::ranges::copy(old.classes(), reinterpret_cast<const vm::Class**>(targets + 1)).out;
  if (type != nullptr) *classes++ = type;
  auto* callees = std::ranges::copy(old.callees(), reinterpret_cast<Callee*>(classes)).out;
  if (callee != nullptr) *callees = *callee;
  __atomic_store_n(&site.known_targets, targets, __ATOMIC_RELEASE);
  return true;
}

bool Profile::add_class(Site& site, const vm::Class* type) {
  return !site.targets().has(type) && replace_targets(site, type, nullptr, 0);
}

bool Profile::add_callee(Site& site, const Callee& callee) {
  return !site.targets().has(callee) && replace_targets(site, nullptr, &callee, 0);
}

bool Profile::add_frame(Site& site, uint32_t bytes) {
  return bytes > site.targets().largest_frame && replace_targets(site, nullptr, nullptr, bytes);
}

void Profile::forget_paths(LoopRange range) {
  recording_->awaits_names = false;
  for (uint32_t index = std::max(range.head, code.body_start); index < range.end; ++index) {
    if (!is_recorded(index)) continue;
    site_to_change(index).count = 0;
    recording_->oplines = std::max(recording_->oplines, 1U) - 1;
    if (flow.is_loop_head(index)) loop_to_change(index).is_well_recorded = false;
  }
}

void Profile::forget_all() {
  __atomic_store_n(&recording_->chunks, nullptr, __ATOMIC_RELEASE);
  __atomic_store_n(&recording_->loops, nullptr, __ATOMIC_RELEASE);
  recording_->oplines = 0;
  recording_->awaits_names = false;
}

bool Profile::freeze(Store& scratch) {
  if (!is_shared() || recording_ != &subject_.recording) return false;
  const Recording& live = subject_.recording;
  Recording& copy = *new (scratch.zeros<Recording>()) Recording(live);
  Site** chunks = read(live.chunks);
  copy.chunks = chunks != nullptr ? scratch.zeros<Site*>(chunks_for(code)) : nullptr;
  for (uint32_t number = 0; chunks != nullptr && number < chunks_for(code); ++number) {
    const Site* chunk = read(chunks[number]);
    if (chunk == nullptr) continue;
    Site* sites = copy.chunks[number] = scratch.copy(std::span(chunk, kChunk)).data();
    for (uint32_t index = 0; index < kChunk; ++index) sites[index].known_targets = read(chunk[index].known_targets);
  }
  LoopRecord** loops = read(live.loops);
  copy.loop_count = loops != nullptr ? flow.loops().size() : 0;
  copy.loops = loops != nullptr ? scratch.zeros<LoopRecord*>(copy.loop_count) : nullptr;
  for (uint32_t number = 0; number < copy.loop_count; ++number) {
    const LoopRecord* record = read(loops[number]);
    if (record == nullptr) continue;
    const size_t bytes = bytes_of_loop(record->variable_count);
    copy.loops[number] = static_cast<LoopRecord*>(std::memcpy(scratch.allocate(bytes), record, bytes));
  }
  recording_ = &copy;
  return true;
}

// Another worker is as likely to compile it next.
void Profile::thaw() {
  recording_ = &subject_.recording;
  flow.forget_live_ranges();
}

}  // namespace tj::jit
