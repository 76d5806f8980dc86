#include "ir/passes/sunk_joins.h"

namespace tj::ir {

SunkObject* SunkJoins::object_on(BlockId from, Ref id) {
  enter(from);
  return sinker_.find(id);
}

bool SunkJoins::is_in_all(std::span<const BlockId> edges, Ref id) {
  return std::ranges::all_of(edges, [&](BlockId from) { return object_on(from, id) != nullptr; });
}

Ref SunkJoins::successor_of(Ref id) const {
  const auto found = std::ranges::find(successors_, id, &std::pair<Ref, Ref>::first);
  return found != successors_.end() ? found->second : id;
}

// The sunk object that an edge brings to the phi, if no other phi and no field has it too.
SunkObject* SunkJoins::exclusive_input(BlockId id, Ref phi, size_t edge) {
  enter(graph_.block(id).predecessors[edge]);
  const Ref input = graph_.operand(phi, edge);
  SunkObject* object = sinker_.sunk(input);
  if (object == nullptr || sinker_.pointer(input).offset != 0 || sinker_.is_held(object->id)) return nullptr;
  const auto shares = [&](Ref other) {
    return other != phi && sinker_.pointer(graph_.operand(other, edge)).id == object->id;
  };
  return std::ranges::none_of(graph_.block(id).phis, shares) ? object : nullptr;
}

// A payload may be missing, where its tag has none.
bool SunkJoins::have_same_layout(std::span<SunkObject* const> objects) {
  for (SunkObject* object : objects) {
    if (object->built || !sinker_.are_alike(*object, *objects[0])) return false;
    for (const Field& field : object->fields) {
      const auto lacks = [&](SunkObject* other) {
        const Field* same = other->field_at(field.offset);
        return same != nullptr ? size_of(same->width) != size_of(field.width) : !sinker_.is_payload(*object, field);
      };
      if (std::ranges::any_of(objects, lacks)) return false;
    }
  }
  return true;
}

bool SunkJoins::can_sink(BlockId id, Ref phi) {
  const Vector<BlockId>& edges = graph_.block(id).predecessors;
  Vector<SunkObject*> objects;
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    objects.push_back(exclusive_input(id, phi, edge));
    if (objects.back() == nullptr || is_in_all(edges, objects.back()->id)) return false;
  }
  return !refusals_.has(phi) && have_same_layout(objects);
}

void SunkJoins::keep_phi(BlockId id, Ref phi, size_t edges) {
  Vector<Ref> inputs;
  for (size_t edge = 0; edge < edges; ++edge) {
    enter(graph_.block(id).predecessors[edge]);
    inputs.push_back(sinker_.real(graph_.operand(phi, edge)));
  }
  phis_.push_back({id, phi, std::move(inputs), false});
}

// Builds what keeps the edges' objects from being merged: they themselves, or what their differing fields hold.
bool SunkJoins::reconcile(std::span<const BlockId> edges, std::span<SunkObject* const> objects) {
  const bool stays_sunk = have_same_layout(objects);
  bool has_built = false;
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    enter(edges[edge]);
    SunkObject& object = *objects[edge];
    has_built |= !stays_sunk && !object.built;
    if (!stays_sunk) sinker_.build(object);
    for (Field& field : object.fields) {
      const auto differs = [&](SunkObject* other) {
        return other->field_at(field.offset) == nullptr || other->field_at(field.offset)->value != field.value;
      };
      if (!sinker_.pointer(field.value).id ||
          (sinker_.sunk(field.value) != nullptr && std::ranges::none_of(objects, differs)))
        continue;
      field.value = sinker_.real(field.value);
      has_built = true;
    }
  }
  return has_built;
}

Ref SunkJoins::add_phi(BlockId id, Vector<Ref> inputs) {
  const Ref phi = graph_.add_instr({.op = Op::Phi, .type = graph_[inputs[0]].type}, {});
  phis_.push_back({id, phi, std::move(inputs), true});
  return phi;
}

Ref SunkJoins::input_for(SunkObject& object, const Field& field) {
  const Field* own = object.field_at(field.offset);
  if (own != nullptr) return sinker_.convert(Field(*own), field.width);
  return field.width == Width::F64 ? graph_.real(0) : graph_.integer(0);
}

SunkObject SunkJoins::merge(BlockId id, std::span<SunkObject* const> objects) {
  const auto merge_values = [&](auto value_on_edge) {
    Vector<Ref> inputs;
    for (size_t edge = 0; edge < objects.size(); ++edge) {
      enter(graph_.block(id).predecessors[edge]);
      inputs.push_back(value_on_edge(*objects[edge]));
    }
    return std::ranges::count(inputs, inputs[0]) == std::ssize(inputs) ? inputs[0] : add_phi(id, std::move(inputs));
  };
  SunkObject merged{objects[0]->id, objects[0]->allocation, {}, objects[0]->count};
  if (objects[0]->built) merged.built = merge_values([](const SunkObject& object) { return object.built; });
  for (const SunkObject* object : objects) {
    for (const Field& field : object->fields) {
      if (merged.field_at(field.offset) == nullptr) merged.fields.push_back(field);
    }
  }
  std::ranges::sort(merged.fields, {}, &Field::offset);
  for (Field& field : merged.fields)
    field.value = merge_values([&](SunkObject& object) { return input_for(object, field); });
  return merged;
}

void SunkJoins::join(BlockId id) {
  const Vector<BlockId>& edges = graph_.block(id).predecessors;
  if (edges.size() == 1 && graph_.block(id).phis.empty()) {
    blocks_[id].objects = blocks_[edges[0]].objects;
    return;
  }
  // Each group has one object from each edge, and an id for them all.
  Vector<std::pair<Ref, Vector<SunkObject*>>> groups;
  const auto add_group = [&](Ref merged_id, auto object_on_edge) {
    groups.emplace_back(merged_id, Vector<SunkObject*>{});
    for (size_t edge = 0; edge < edges.size(); ++edge) groups.back().second.push_back(object_on_edge(edge));
  };
  for (const SunkObject& object : blocks_[edges[0]].objects) {
    if (is_in_all(edges, object.id))
      add_group(object.id, [&](size_t edge) { return object_on(edges[edge], object.id); });
  }
  for (const Ref phi : graph_.block(id).phis) {
    if (!can_sink(id, phi)) {
      keep_phi(id, phi, edges.size());
      continue;
    }
    add_group(phi, [&](size_t edge) { return exclusive_input(id, phi, edge); });
    for (const SunkObject* object : groups.back().second) successors_.emplace_back(object->id, phi);
    phis_.push_back({id, phi, {}, false});
    sinker_.track(phi, {phi});
  }
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    enter(edges[edge]);
    for (SunkObject& object : blocks_[edges[edge]].objects) {
      if (std::ranges::none_of(groups, [&](const auto& group) { return group.second[edge] == &object; }))
        sinker_.build(object);
    }
  }
  for (bool has_built = true; has_built;) {
    has_built = false;
    for (const auto& [merged_id, objects] : groups) has_built |= reconcile(edges, objects);
  }
  for (const auto& [merged_id, objects] : groups) blocks_[id].objects.emplace_back(merge(id, objects)).id = merged_id;
}

// Only payloads may change from one iteration to the next.
void SunkJoins::open_loop(BlockId header) {
  const BlockId from = graph_.block(header).predecessors[0];
  const size_t first_phi = phis_.size();
  Vector<std::pair<Ref, Ref>> carried;
  for (const Ref phi : graph_.block(header).phis) {
    SunkObject* object = refusals_.has(phi) ? nullptr : exclusive_input(header, phi, 0);
    if (object == nullptr) {
      keep_phi(header, phi, 1);
      continue;
    }
    for (Field& field : object->fields) field.value = sinker_.real(field.value);
    carried.emplace_back(object->id, phi);
    phis_.push_back({header, phi, {}, false});
  }
  enter(from);
  for (SunkObject& object : blocks_[from].objects) {
    if (refusals_.has(object.id, header)) sinker_.build(object);
  }
  for (SunkObject& object : blocks_[from].objects) {
    for (Field& field : object.fields) {
      if (sinker_.sunk(field.value) == nullptr) field.value = sinker_.real(field.value);
    }
  }
  SunkObjects& objects = blocks_[header].objects = blocks_[from].objects;
  for (SunkObject& object : objects) {
    if (const auto found = std::ranges::find(carried, object.id, &std::pair<Ref, Ref>::first); found != carried.end()) {
      successors_.push_back(*found);
      object.id = found->second;
      sinker_.track(object.id, {object.id});
    }
    for (Field& field : object.fields) {
      if (sinker_.is_payload(object, field) && !sinker_.pointer(field.value).id)
        field.value = add_phi(header, {field.value});
    }
  }
  loops_.push_back({header, objects, first_phi});
}

SunkJoins::Phi* SunkJoins::phi_of(const OpenLoop& loop, Ref ref) {
  for (Phi& phi : std::span(phis_).subspan(loop.first_phi)) {
    if (phi.block != loop.header) break;
    if (phi.ref == ref) return &phi;
  }
  return nullptr;
}

bool SunkJoins::fits(const OpenLoop& loop, SunkObject& header, SunkObject& arriving) {
  if (!have_same_layout(std::array{&header, &arriving})) return false;
  return std::ranges::all_of(arriving.fields, [&](const Field& field) {
    const Field* expected = header.field_at(field.offset);
    const Phi* phi = expected != nullptr ? phi_of(loop, expected->value) : nullptr;
    return expected != nullptr && (expected->value == field.value || (phi != nullptr && phi->is_new));
  });
}

void SunkJoins::close_loop(BlockId from, BlockId header) {
  OpenLoop& loop = *std::ranges::find(loops_, header, &OpenLoop::header);
  const size_t edge = predecessor_index(graph_, from, header);
  const auto give = [&](Ref phi, Ref input) {
    Vector<Ref>& inputs = phi_of(loop, phi)->inputs;
    inputs.resize(graph_.block(header).predecessors.size());
    inputs[edge] = input;
  };
  Vector<SunkObject*> arriving;
  for (const SunkObject& object : loop.objects) {
    SunkObject* found =
        phi_of(loop, object.id) != nullptr ? exclusive_input(header, object.id, edge) : object_on(from, object.id);
    const bool is_taken = found != nullptr && found->id != object.id && phi_of(loop, found->id) == nullptr &&
                          std::ranges::find(loop.objects, found->id, &SunkObject::id) != loop.objects.end();
    arriving.push_back(is_taken ? nullptr : found);
  }
  enter(from);
  for (const Ref phi : graph_.block(header).phis) {
    if (!phi_of(loop, phi)->inputs.empty()) give(phi, sinker_.real(graph_.operand(phi, edge)));
  }
  for (SunkObject& object : blocks_[from].objects) {
    if (std::ranges::find(arriving, &object) == arriving.end()) sinker_.build(object);
  }
  for (size_t index = 0; index < arriving.size(); ++index) {
    for (const Field& field : loop.objects[index].fields) {
      const Phi* phi = phi_of(loop, field.value);
      if (phi != nullptr && phi->is_new && arriving[index] != nullptr)
        give(field.value, sinker_.real(input_for(*arriving[index], field)));
    }
  }
  for (size_t index = 0; index < arriving.size(); ++index) {
    SunkObject& object = loop.objects[index];
    const bool is_carried = phi_of(loop, object.id) != nullptr;
    if ((object.built && !is_carried) || (arriving[index] != nullptr && fits(loop, object, *arriving[index]))) continue;
    refusals_.refuse(object.id, is_carried ? kNoBlock : header);
  }
}

void SunkJoins::commit() {
  for (const Phi& phi : phis_) {
    if (phi.inputs.empty()) {
      std::erase(graph_.block(phi.block).phis, phi.ref);
      continue;
    }
    graph_[phi.ref].operands = graph_.add_refs(phi.inputs);
    if (phi.is_new) graph_.append(phi.block, phi.ref);
  }
}

}  // namespace tj::ir
