// The cache file of the running program: what earlier processes have left, and what this one will add.
#pragma once

#include <optional>
#include <string>

#include "jit/kept/encoding.h"

namespace tj::jit {

// Nothing here throws. A fault of the folder or the file becomes the problem, and the process runs on without it.
class ProfileStore {
 public:
  // The first call reads the file.
  const KeptEntry* find(uint64_t fingerprint);

  void note(uint64_t fingerprint, KeptRecording recording);
  void note(uint64_t fingerprint, uint32_t start, Verdict verdict);
  // The function is still part of the program.
  void note_use(uint64_t fingerprint);
  bool has_notes() const { return !notes_.empty(); }
  // Adds the notes to the file as it is now, and forgets them.
  void write(Report report);

  // The first that this process has met, or else one of the folder itself.
  std::optional<std::string> problem() const;
  // This one also reads every file.
  static std::optional<std::string> examine_folder();

 private:
  struct Note {
    std::string recording;  // It is encoded, since the engine's names may go before it is written.
    Verdicts verdicts;
  };

  void read();
  void add_notes_to(KeptEntries& entries, std::vector<std::string>& storage, Report report) const;

  bool has_read_ = false;
  std::string bytes_;
  KeptEntries entries_;
  std::unordered_map<uint64_t, Note> notes_;
  std::optional<std::string> problem_;
};

}  // namespace tj::jit
