// std::views::reverse for a `for` loop. clang-tidy 14 cannot parse the views of GCC 12's library.
#pragma once

#include <iterator>

namespace tj::ir {

template <typename Iterator>
struct Reversed {
  Iterator first;
  Iterator last;
  Iterator begin() const { return first; }
  Iterator end() const { return last; }
};

// The elements must outlive the loop: `items` is a container that stays, or a span.
template <typename Items>
auto reversed(Items&& items) {
  return Reversed<decltype(std::rbegin(items))>{std::rbegin(items), std::rend(items)};
}

}  // namespace tj::ir
