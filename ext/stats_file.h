// The status as JSON, in the file that tracejit.stats_file names.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace tj::ext {

struct StatsPath {
  std::string pattern;
  // A relative path starts from here. Scripts and servers change directory before the file is written.
  std::string base_directory;
  std::chrono::steady_clock::time_point next_refresh{};
};

// Empty for no file. False if a % is followed by anything but p or %.
bool set_stats_path(std::string_view pattern);
// For MSHUTDOWN. A failure goes to the error log.
void write_stats_file();
// For the end of a request. Now and then it replaces the file, so that a worker can be looked at while it lives.
void refresh_stats_file();

}  // namespace tj::ext
