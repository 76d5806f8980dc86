// The status as JSON, in the file that tracejit.stats_file names.
#pragma once

#include <string>
#include <string_view>

namespace tj::ext {

struct StatsPath {
  std::string pattern;
  // A relative path starts from here. Scripts and servers change directory before the file is written.
  std::string base_directory;
};

// Empty for no file. False if a % is followed by anything but p or %.
bool set_stats_path(std::string_view pattern);
// For MSHUTDOWN. A failure goes to the error log.
void write_stats_file();

}  // namespace tj::ext
