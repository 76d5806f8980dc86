// Keeps the pages of a few freed chunks for the next, which saves the kernel faulting in and clearing new ones.
//
// The pages move, and the addresses do not: a block is unmapped and mapped just where it would be without this.
#pragma once

#include <cstddef>

namespace tj::vm {

class SparePages {
 public:
  static constexpr size_t kPieceBytes = size_t{2} << 20;

  // For an aligned block that is about to be unmapped.
  void take_from(char* block, size_t bytes);
  // For one that has just been mapped. Gives whether it now starts with old contents in the place of zeros.
  bool give_to(char* block, size_t bytes);
  void release();

 private:
  static constexpr size_t kMostPieces = 8;

  char* piece(size_t number) const;

  char* shelf_ = nullptr;
  size_t count_ = 0;
};

}  // namespace tj::vm
