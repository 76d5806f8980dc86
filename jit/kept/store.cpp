#include "jit/kept/store.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "jit/config/settings.h"
#include "jit/kept/folder.h"
#include "vm/bytecode/names.h"
#include "vm/hooks/server.h"

namespace tj::jit {
namespace {

// A function of which so many processes have said nothing has probably been edited.
constexpr uint32_t kOldestEntry = 200;
// A process that keeps making new code must not keep notes without end.
constexpr size_t kMostNotes = 20'000;
constexpr size_t kMostNameBytes = 40;

bool is_subcommand(std::string_view word) {
  const auto fits = [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == ':' || letter == '-'; };
  return !word.empty() && word.front() != '-' && std::ranges::all_of(word, fits);
}

// `composer list` and `composer update` have little in common. A path would tie the file to one host.
std::string program_name() {
  if (vm::serves_many_requests()) return "server";
  const std::string_view script = vm::script_path();
  std::string name(script.substr(script.rfind('/') + 1, kMostNameBytes));
  if (is_subcommand(vm::first_argument())) name.append("-").append(vm::first_argument().substr(0, kMostNameBytes));
  const auto is_odd = [](char letter) {
    return letter < 0 || (std::isalnum(letter) == 0 && letter != '-' && letter != '.');
  };
  std::ranges::replace_if(name, is_odd, '_');
  return name;
}

std::string own_file_name() {
  const uint32_t php = vm::minor_version();
  return program_name() + "-" + std::to_string(php / 100) + "." + std::to_string(php % 100) +
         std::string(CacheFolder::kSuffix);
}

std::optional<std::string> describe_fault(FileFault fault, const std::string& path) {
  constexpr const char* kRemedy = "; delete it, or let the next run of its program replace it";
  switch (fault) {
    case FileFault::None: return std::nullopt;
    case FileFault::NotOurs: return path + " is not a file of tracejit's" + kRemedy;
    case FileFault::OtherVersion: return path + " is in a format that this tracejit does not know" + kRemedy;
    case FileFault::OtherPhp: return path + " is for another version of PHP; run the program once with this one";
    default: return path + " is damaged" + kRemedy;
  }
}

template <typename Work>
std::optional<std::string> problem_of(Work work) {
  try {
    return work(CacheFolder(*settings().cache_dir));
  } catch (const CacheError& error) {
    return error.what();
  }
}

}  // namespace

const KeptEntry* ProfileStore::find(uint64_t fingerprint) {
  if (!std::exchange(has_read_, true)) read();
  const auto found = entries_.find(fingerprint);
  return found != entries_.end() ? &found->second : nullptr;
}

void ProfileStore::read() {
  problem_ = problem_of([&](const CacheFolder& folder) -> std::optional<std::string> {
    std::optional<std::string> bytes = folder.read(own_file_name());
    if (!bytes) return std::nullopt;
    bytes_ = std::move(*bytes);
    return describe_fault(decode_file(bytes_, entries_), folder.path_of(own_file_name()));
  });
}

void ProfileStore::note(uint64_t fingerprint, KeptRecording recording) {
  if (notes_.size() >= kMostNotes) return;
  std::string& noted = notes_[fingerprint].recording;
  add_recording(recording, decode_recording(noted));
  noted = encode(recording);
}

void ProfileStore::note(uint64_t fingerprint, uint32_t start, Verdict verdict) {
  if (notes_.size() >= kMostNotes) return;
  Verdict& noted = notes_[fingerprint].verdicts[start];
  noted = {std::max(noted.worth, verdict.worth), noted.is_hot || verdict.is_hot};
}

void ProfileStore::note_use(uint64_t fingerprint) {
  if (notes_.size() < kMostNotes) notes_.try_emplace(fingerprint);
}

// `storage` has room for all the new bytes, so the views of them stay valid.
void ProfileStore::add_notes_to(KeptEntries& entries, std::vector<std::string>& storage, Report report) const {
  storage.reserve(2 * notes_.size());
  for (const auto& [fingerprint, note] : notes_) {
    KeptEntry& entry = entries[fingerprint];
    entry.age = 0;
    Verdicts verdicts = note.verdicts;
    add_older_verdicts(verdicts, decode_verdicts(entry.verdicts), report);
    entry.verdicts = storage.emplace_back(encode(verdicts));
    if (note.recording.empty()) continue;
    if (entry.recording.empty()) {
      entry.recording = note.recording;
    } else {
      KeptRecording recording = decode_recording(note.recording);
      add_recording(recording, decode_recording(entry.recording));
      entry.recording = storage.emplace_back(encode(recording));
    }
  }
}

void ProfileStore::write(Report report) {
  if (notes_.empty()) return;
  const std::optional<std::string> problem = problem_of([&](const CacheFolder& folder) -> std::optional<std::string> {
    folder.require_writable();
    if (!folder.lock()) return std::nullopt;
    const std::string bytes = folder.read(own_file_name()).value_or("");
    KeptEntries entries;
    decode_file(bytes, entries);
    for (auto& [fingerprint, entry] : entries) entry.age += report == Report::Final ? 1 : 0;
    std::vector<std::string> storage;
    add_notes_to(entries, storage, report);
    std::erase_if(entries, [](const auto& item) {
      return item.second.age > kOldestEntry || (item.second.verdicts.empty() && item.second.recording.empty());
    });
    folder.replace(own_file_name(), encode_file(entries, CacheFolder::kMostFileBytes));
    return std::nullopt;
  });
  if (!problem_) problem_ = problem;
  notes_.clear();
}

std::optional<std::string> ProfileStore::problem() const {
  if (problem_) return problem_;
  return problem_of([](const CacheFolder& folder) -> std::optional<std::string> {
    folder.require_writable();
    return std::nullopt;
  });
}

// Several versions of PHP may share a folder, so the files of others matter only if there are none for this one.
std::optional<std::string> ProfileStore::examine_folder() {
  return problem_of([](const CacheFolder& folder) -> std::optional<std::string> {
    std::optional<std::string> foreign;
    bool has_usable_file = false;
    for (const CacheFolder::File& file : folder.files()) {
      const std::optional<std::string> bytes = folder.read(file.name);
      if (!bytes) continue;
      KeptEntries entries;
      const FileFault fault = decode_file(*bytes, entries);
      has_usable_file |= fault == FileFault::None;
      if (fault == FileFault::None) continue;
      if (fault != FileFault::OtherPhp) return describe_fault(fault, folder.path_of(file.name));
      foreign = describe_fault(fault, folder.path_of(file.name));
    }
    folder.require_writable();
    return has_usable_file ? std::nullopt : foreign;
  });
}

}  // namespace tj::jit
