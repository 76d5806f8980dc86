// The bytes of a cache file, whose layout docs/architecture.md gives.
//
// Rule: any bytes can be decoded. Nothing is read past their end, no count allocates more than they could fill, and
// each value is cut to its range.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "jit/kept/records.h"

namespace tj::jit {

// One function's part of a file. It is decoded only once the function is warm, which most never are.
struct KeptEntry {
  std::string_view verdicts;
  std::string_view recording;
  uint32_t age = 0;  // So many processes have written the file without a word on this function.
};
using KeptEntries = std::unordered_map<uint64_t, KeptEntry>;  // by fingerprint

enum class FileFault : uint8_t { None, NotOurs, OtherVersion, OtherPhp, Damaged };

// The entries are views of `bytes`. There are none after a fault.
FileFault decode_file(std::string_view bytes, KeptEntries& entries);
// It leaves out the oldest entries that do not fit.
std::string encode_file(const KeptEntries& entries, size_t most_bytes);

// Bytes that make no sense give an empty record.
KeptRecording decode_recording(std::string_view bytes);
Verdicts decode_verdicts(std::string_view bytes);
std::string encode(const KeptRecording& recording);
std::string encode(const Verdicts& verdicts);

}  // namespace tj::jit
