// A member of an owner of state that cannot be initialised as a constant.
#pragma once

namespace tj::vm {

// The value is made at its first use, so loading the module costs nothing. Only the code that uses it needs the whole
// type. Two threads must not race to the first use. Without threads it is never destroyed, because exit() may come
// while it is in use.
template <typename Value>
class Lazy {
 public:
  constexpr Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
#ifdef TJ_THREADED
  ~Lazy() {
    if (value_ != nullptr) destroy_(value_);
  }
#endif

  Value& operator*() {
    if (value_ == nullptr) [[unlikely]] {
      value_ = new Value();
      destroy_ = [](Value* value) { delete value; };
    }
    return *value_;
  }
  Value* operator->() { return &**this; }

 private:
  Value* value_ = nullptr;
  void (*destroy_)(Value*) = nullptr;
};

}  // namespace tj::vm
