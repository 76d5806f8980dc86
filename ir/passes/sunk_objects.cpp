#include "ir/passes/sunk_objects.h"

#include <algorithm>
#include <utility>

namespace tj::ir {
namespace {

constexpr int32_t kValueBytes = 16, kTagOffset = 8;

// Lays out a snapshot's values, and the steps by which an exit completes them.
class Recipe {
 public:
  Recipe(Graph& graph, Sinker& sinker, size_t size) : graph_(graph), sinker_(sinker), values_(size, graph.integer(0)) {}

  void allocate(const SunkObject& object) {
    const uint32_t place = add(graph_.operand(object.allocation, 0));
    if (sinker_.inner_pointer(object) != 0) add(graph_.integer(0));
    steps_.push_back({Rebuild::Allocate, place, place, graph_[object.allocation].imm});
    places_.emplace_back(object.id, place);
    if (sinker_.inner_pointer(object) != 0)
      steps_.push_back({Rebuild::Load, place + 1, place, sinker_.inner_pointer(object)});
  }

  void initialise(const SunkObject& object) {
    if (object.count != 1)
      steps_.push_back({Rebuild::Store32, base({object.id}), add(graph_.integer(object.count)), 0});
    for (const Field& field : object.fields) {
      const uint32_t value = place_of(field.value);
      steps_.push_back({size_of(field.width) == 8 ? Rebuild::Store64 : Rebuild::Store32,
                        base({object.id, field.offset}), value, displacement(field.offset)});
    }
  }

  void set(uint32_t place, Ref value) {
    if (sinker_.sunk(value) == nullptr) {
      values_[place] = sinker_.real(value);
      return;
    }
    const Sinker::Pointer pointer = sinker_.pointer(value);
    steps_.push_back({Rebuild::Add, place, base(pointer), displacement(pointer.offset)});
  }

  void release(const Sinker::Counted& counted) {
    const uint32_t tag = place_of(counted.tag);
    steps_.push_back({Rebuild::Release, tag, place_of(counted.payload), 0});
  }

  SnapshotId finish(SnapshotId original) { return graph_.add_snapshot(values_, original, steps_); }

 private:
  static bool is_inner(int32_t offset) { return offset >= kInnerBlock / 2; }
  static int32_t displacement(int32_t offset) { return is_inner(offset) ? offset - kInnerBlock : offset; }

  uint32_t add(Ref value) {
    values_.push_back(value);
    return values_.size() - 1;
  }
  uint32_t base(Sinker::Pointer pointer) const {
    return std::ranges::find(places_, pointer.id, &std::pair<Ref, uint32_t>::first)->second +
           (is_inner(pointer.offset) ? 1 : 0);
  }
  uint32_t place_of(Ref value) {
    const uint32_t place = add(graph_.integer(0));
    set(place, value);
    return place;
  }

  Graph& graph_;
  Sinker& sinker_;
  Vector<Ref> values_;
  Vector<RebuildStep> steps_;
  Vector<std::pair<Ref, uint32_t>> places_;  // of each object; its inner block has the next
};

}  // namespace

Field* SunkObject::field_at(int32_t offset) {
  const auto found = std::ranges::find(fields, offset, &Field::offset);
  return found != fields.end() ? &*found : nullptr;
}

Ref Sinker::emit(Instr instr, std::initializer_list<Ref> operands) {
  if (instr.origin == 0) instr.origin = origin_;
  return code_->emplace_back(graph_.add_instr(instr, std::span(operands.begin(), operands.size())));
}

Sinker::Pointer Sinker::pointer(Ref value) const {
  value = replacements(value);
  return value.id < pointers_.size() ? pointers_[value.id] : Pointer{};
}

SunkObject* Sinker::find(Ref id) const {
  const auto found = std::ranges::find(*objects_, id, &SunkObject::id);
  return found != objects_->end() ? &*found : nullptr;
}

SunkObject* Sinker::sunk(Ref value) const {
  const Ref id = pointer(value).id;
  SunkObject* object = id ? find(id) : nullptr;
  return object != nullptr && !object->built ? object : nullptr;
}

bool Sinker::is_held(Ref id) const {
  return std::ranges::any_of(*objects_, [&](const SunkObject& object) {
    return std::ranges::any_of(object.fields, [&](const Field& field) { return pointer(field.value).id == id; });
  });
}

bool Sinker::reaches(const SunkObject& from, Ref id) const {
  return from.id == id || std::ranges::any_of(from.fields, [&](const Field& field) {
           const SunkObject* held = sunk(field.value);
           return held != nullptr && reaches(*held, id);
         });
}

int32_t Sinker::inner_pointer(const SunkObject& object) const {
  return static_cast<int32_t>(std::max<int64_t>(-graph_[graph_.operand(object.allocation, 1)].imm, 0));
}

int32_t Sinker::first_value(const SunkObject& object) const {
  return inner_pointer(object) != 0 ? kInnerBlock
                                    : static_cast<int32_t>(graph_[graph_.operand(object.allocation, 1)].imm);
}

bool Sinker::is_tag(const SunkObject& object, const Field& field) const {
  const int32_t offset = field.offset - first_value(object);
  return offset >= 0 && offset % kValueBytes == kTagOffset && field.width == Width::U32;
}

bool Sinker::is_payload(const SunkObject& object, const Field& field) const {
  const int32_t offset = field.offset - first_value(object);
  return offset >= 0 && offset % kValueBytes == 0 && size_of(field.width) == 8;
}

bool Sinker::are_alike(const SunkObject& one, const SunkObject& other) const {
  return one.count == other.count && graph_[one.allocation].imm == graph_[other.allocation].imm &&
         std::ranges::equal(graph_.operands(one.allocation), graph_.operands(other.allocation));
}

Ref Sinker::address(const SunkObject& object, int32_t offset) {
  Ref base = object.built;
  if (offset >= kInnerBlock / 2) {
    base = emit({.op = Op::Load, .type = Type::Int, .imm = inner_pointer(object), .alias = kAllMemory & ~kRefcounts},
                {base});
    offset -= kInnerBlock;
  }
  return offset == 0 ? base : emit({.op = Op::Add, .type = Type::Int}, {base, graph_.integer(offset)});
}

Ref Sinker::real(Ref value) {
  const Pointer target = pointer(value);
  if (!target.id) return replacements(value);
  SunkObject* object = find(target.id);
  if (object == nullptr) {
    lost.push_back(target.id);
    return graph_.integer(0);
  }
  build(*object);
  return address(*object, target.offset);
}

Ref Sinker::convert(const Field& field, Width width) {
  if (type_of(field.width) == type_of(width)) return field.value;
  return emit({.op = width == Width::F64 ? Op::BitsToFloat : Op::FloatToBits, .type = type_of(width)},
              {real(field.value)});
}

void Sinker::build(SunkObject& object) {
  if (object.built) return;
  // What it holds was mostly made before it, and had better get its number first.
  Vector<Field> fields = std::move(object.fields);
  for (Field& field : fields) field.value = real(field.value);
  const Ref original = object.allocation;
  object.built = emit(graph_[original], {graph_.operand(original, 0), graph_.operand(original, 1)});
  if (object.count != 1)
    emit({.op = Op::Store, .width = Width::U32, .alias = kRefcounts}, {object.built, graph_.integer(object.count)});
  const Ref inner = inner_pointer(object) != 0 ? address(object, kInnerBlock) : Ref{};
  for (const Field& field : fields) {
    const bool is_inner = field.offset >= kInnerBlock / 2;
    emit({.op = Op::Store,
          .width = field.width,
          .imm = is_inner ? field.offset - kInnerBlock : field.offset,
          .alias = field.alias},
         {is_inner ? inner : object.built, field.value});
  }
}

void Sinker::destroy(Ref id, Vector<Counted>& held) {
  SunkObject object = std::move(*find(id));
  std::erase_if(*objects_, [id](const SunkObject& other) { return other.id == id; });
  for (const Field& tag : object.fields) {
    const Field* payload = is_tag(object, tag) ? object.field_at(tag.offset - kTagOffset) : nullptr;
    const std::optional<int64_t> known = graph_.int_constant(tag.value);
    if (payload == nullptr || payload->width == Width::F64 || (known && (*known & kCountedTagBits) == 0)) continue;
    SunkObject* inner = known && pointer(payload->value).offset == 0 ? sunk(payload->value) : nullptr;
    if (inner == nullptr) {
      held.push_back({tag.value, real(payload->value)});
    } else if (--inner->count == 0) {
      destroy(inner->id, held);
    }
  }
}

SnapshotId Sinker::snapshot(SnapshotId original, std::span<const Counted> releases) {
  const auto is_sunk = [](const SunkObject& object) { return !object.built; };
  const std::span<const Ref> listed = graph_.snapshot_values(original);
  if (releases.empty() && std::ranges::none_of(*objects_, is_sunk) &&
      std::ranges::none_of(listed, [this](Ref value) { return static_cast<bool>(pointer(value).id); })) {
    return original;
  }
  const Vector<Ref> values(listed.begin(), listed.end());
  Recipe recipe(graph_, *this, values.size());
  for (const SunkObject& object : *objects_) {
    if (is_sunk(object)) recipe.allocate(object);
  }
  for (const SunkObject& object : *objects_) {
    if (is_sunk(object)) recipe.initialise(object);
  }
  for (uint32_t place = 0; place < values.size(); ++place) recipe.set(place, values[place]);
  for (const Counted& counted : releases) recipe.release(counted);
  return recipe.finish(original);
}

}  // namespace tj::ir
