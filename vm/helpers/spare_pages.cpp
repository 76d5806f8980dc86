#include "vm/helpers/spare_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace tj::vm {
namespace {

// The kernel hands out addresses from the top, so a mapping down here is in no block's way.
constexpr uintptr_t kFarFromBlocks = uintptr_t{1} << 44;

// Both places stay mapped, so that nothing else can come to lie there.
bool move_piece(char* from, char* to) {
  constexpr size_t kBytes = SparePages::kPieceBytes;
  if (mremap(from, kBytes, kBytes, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to) == to) return true;
  // A kernel that knows these flags may have unmapped the target before it refused.
  if (errno != EINVAL)
    static_cast<void>(
        mmap(to, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
  return false;
}

}  // namespace

char* SparePages::piece(size_t number) const { return shelf_ + number * kPieceBytes; }

// The last piece goes first, so that a block like it gets each back in its place.
void SparePages::take_from(char* block, size_t bytes) {
  if (shelf_ == nullptr) {
    void* shelf = mmap(reinterpret_cast<void*>(kFarFromBlocks), kMostPieces * kPieceBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shelf == MAP_FAILED) return;
    shelf_ = static_cast<char*>(shelf);
  }
  for (size_t left = std::min(bytes / kPieceBytes, kMostPieces - count_); left-- > 0;)
    count_ += move_piece(block + left * kPieceBytes, piece(count_)) ? 1 : 0;
}

bool SparePages::give_to(char* block, size_t bytes) {
  const size_t pieces = std::min(bytes / kPieceBytes, count_);
  for (size_t number = 0; number < pieces; ++number) move_piece(piece(--count_), block + number * kPieceBytes);
  return pieces != 0;
}

void SparePages::release() {
  if (shelf_ != nullptr) munmap(shelf_, kMostPieces * kPieceBytes);
  *this = {};
}

}  // namespace tj::vm
