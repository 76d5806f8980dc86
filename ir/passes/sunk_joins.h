// How sunk objects get through joins and round loops, for the escape pass.
//
// An object stays sunk if every edge has it with the same count, and its fields get phis. A phi of different objects
// becomes a sunk object itself, if they are alike and nothing else goes on knowing them. The rest are built on the
// edges.
#pragma once

#include <algorithm>

#include "ir/passes/sunk_objects.h"

namespace tj::ir {

struct SunkBlock {
  SunkObjects objects;  // at its end, once it has been visited
  Vector<Ref> code;
};

// The guesses that earlier walks have shown to be wrong: that an allocation or a phi can be sunk, or, with a loop's
// header, that an object stays as it is through that loop.
class Refusals {
 public:
  bool has(Ref id, BlockId header = kNoBlock) const {
    return std::ranges::find(all_, std::pair(id, header)) != all_.end();
  }
  void refuse(Ref id, BlockId header = kNoBlock) {
    if (!has(id, header)) all_.emplace_back(id, header);
  }
  size_t size() const { return all_.size(); }

 private:
  Vector<std::pair<Ref, BlockId>> all_;
};

class SunkJoins {
 public:
  SunkJoins(Graph& graph, Sinker& sinker, Vector<SunkBlock>& blocks, Refusals& refusals)
      : graph_(graph), sinker_(sinker), blocks_(blocks), refusals_(refusals) {}

  // These two give the block its objects.
  void join(BlockId id);
  void open_loop(BlockId header);
  void close_loop(BlockId from, BlockId header);
  // The phi that an object has become, or else itself.
  Ref successor_of(Ref id) const;
  // Gives the blocks their new phis.
  void commit();

 private:
  struct Phi {
    BlockId block;
    Ref ref;
    Vector<Ref> inputs;  // none if it is sunk
    bool is_new;
  };
  struct OpenLoop {
    BlockId header;
    SunkObjects objects;
    size_t first_phi;
  };

  void enter(BlockId id) { sinker_.enter(blocks_[id].objects, blocks_[id].code); }
  SunkObject* object_on(BlockId from, Ref id);
  bool is_in_all(std::span<const BlockId> edges, Ref id);
  SunkObject* exclusive_input(BlockId id, Ref phi, size_t edge);
  bool can_sink(BlockId id, Ref phi);
  void keep_phi(BlockId id, Ref phi, size_t edges);
  bool have_same_layout(std::span<SunkObject* const> objects);
  bool reconcile(std::span<const BlockId> edges, std::span<SunkObject* const> objects);
  Ref add_phi(BlockId id, Vector<Ref> inputs);
  Ref input_for(SunkObject& object, const Field& field);
  SunkObject merge(BlockId id, std::span<SunkObject* const> objects);
  bool fits(const OpenLoop& loop, SunkObject& header, SunkObject& arriving);
  Phi* phi_of(const OpenLoop& loop, Ref ref);

  Graph& graph_;
  Sinker& sinker_;
  Vector<SunkBlock>& blocks_;
  Refusals& refusals_;
  Vector<Phi> phis_;
  Vector<OpenLoop> loops_;
  Vector<std::pair<Ref, Ref>> successors_;
};

}  // namespace tj::ir
