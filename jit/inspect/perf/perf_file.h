// The file from which perf learns this process's code: /tmp/perf-PID.map or /tmp/jit-PID.dump.
#pragma once

#include "jit/inspect/common/code_map.h"
#include "jit/inspect/common/code_table.h"

namespace tj::jit {

class PerfFile {
 public:
  void add(CodeMap code);
  // Gives a forked child a file of its own, with all the code that it has inherited.
  void follow_fork();

 private:
  void create();
  void write(const CodeMap& code);
  void write(std::string_view bytes);
  void fail(const char* action);

  CodeTable<CodeMap> known_;
  std::string path_;
  int file_ = -1;
  int owner_ = 0;
  uint64_t loads_ = 0;
};

PerfFile& perf_file();

}  // namespace tj::jit
