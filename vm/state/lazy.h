// A member of an owner of state that cannot be initialised as a constant.
#pragma once

namespace tj::vm {

// The value is made at its first use, so loading the module costs nothing. It is never destroyed, because exit() may
// come while it is in use. Only the code that uses it needs the whole type. Two threads must not race to the first use.
template <typename Value>
class Lazy {
 public:
  constexpr Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;

  Value& operator*() {
    if (value_ == nullptr) [[unlikely]] {
      value_ = new Value();
    }
    return *value_;
  }
  Value* operator->() { return &**this; }

 private:
  Value* value_ = nullptr;
};

}  // namespace tj::vm
