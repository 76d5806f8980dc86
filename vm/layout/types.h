// PHP's types, as the low byte of a value's tag names them, and sets of them.
#pragma once

#include <bit>
#include <cstdint>

namespace tj::vm {

enum class Type : uint8_t {
  Undef,
  Null,
  False,
  True,
  Long,
  Double,
  String,
  Array,
  Object,
  Resource,
  Reference,
  Indirect = 12
};

using TypeSet = uint16_t;

constexpr TypeSet type_bit(Type type) { return 1U << static_cast<unsigned>(type); }
// For a set of one.
constexpr Type only_type(TypeSet types) { return static_cast<Type>(std::countr_zero(types)); }
constexpr bool is_subset(unsigned types, unsigned of) { return (types & ~of) == 0; }

inline constexpr TypeSet kUndef = type_bit(Type::Undef);
inline constexpr TypeSet kNull = type_bit(Type::Null);
inline constexpr TypeSet kFalse = type_bit(Type::False);
inline constexpr TypeSet kTrue = type_bit(Type::True);
inline constexpr TypeSet kLong = type_bit(Type::Long);
inline constexpr TypeSet kDouble = type_bit(Type::Double);
inline constexpr TypeSet kString = type_bit(Type::String);
inline constexpr TypeSet kArray = type_bit(Type::Array);
inline constexpr TypeSet kObject = type_bit(Type::Object);
inline constexpr TypeSet kResource = type_bit(Type::Resource);
inline constexpr TypeSet kReference = type_bit(Type::Reference);
inline constexpr TypeSet kIndirect = type_bit(Type::Indirect);

inline constexpr TypeSet kBool = kFalse | kTrue;
inline constexpr TypeSet kNumber = kLong | kDouble;
inline constexpr TypeSet kWithoutPayload = kUndef | kNull | kBool;
inline constexpr TypeSet kUncounted = kWithoutPayload | kNumber;
inline constexpr TypeSet kCountedTypes = kString | kArray | kObject | kResource | kReference;
// What an expression can give.
inline constexpr TypeSet kAnyValue = kNull | kBool | kNumber | kString | kArray | kObject | kResource;
// What a variable can hold.
inline constexpr TypeSet kAnyVariable = kAnyValue | kUndef | kReference;

// Whole tags. A string or an array has the counted form unless it is immutable.
inline constexpr uint32_t kCountedStringTag = 0x106;
inline constexpr uint32_t kCountedArrayTag = 0x307;
inline constexpr uint32_t kObjectTag = 0x308;

constexpr Type type_of_tag(uint64_t tag) { return static_cast<Type>(tag & 0xff); }

// A value as plain bits. It owns nothing.
struct RawValue {
  uint64_t payload;
  uint64_t tag;
};

}  // namespace tj::vm
