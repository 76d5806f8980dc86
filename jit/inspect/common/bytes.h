// Builds binary records in the machine's byte order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace tj::jit {

class Bytes {
 public:
  template <typename... Items>
  Bytes& put(const Items&... items) {
    static_assert((std::has_unique_object_representations_v<Items> && ...), "padding would be written too");
    (data_.append(reinterpret_cast<const char*>(&items), sizeof items), ...);
    return *this;
  }
  Bytes& raw(std::string_view bytes) { return data_.append(bytes), *this; }
  // With a NUL after it.
  Bytes& text(std::string_view text) { return raw(text).put('\0'); }
  Bytes& pad_to(size_t alignment) { return data_.append((alignment - size() % alignment) % alignment, '\0'), *this; }

  // DWARF's numbers of variable length.
  Bytes& unsigned_leb(uint64_t number) {
    for (; number >= 0x80; number >>= 7) put(static_cast<uint8_t>(number | 0x80));
    return put(static_cast<uint8_t>(number));
  }
  Bytes& signed_leb(int64_t number) {
    for (; number < -0x40 || number >= 0x40; number >>= 7) put(static_cast<uint8_t>(number | 0x80));
    return put(static_cast<uint8_t>(number & 0x7f));
  }

  uint32_t size() const { return data_.size(); }
  std::string_view view() const { return data_; }

 private:
  std::string data_;
};

}  // namespace tj::jit
