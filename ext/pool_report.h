// The figures of a pool, for tracejit_status(), phpinfo() and tracejit_metrics().
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "jit/runtime/runtime.h"

namespace tj::ext {

struct PoolFigure {
  std::string_view key;
  std::variant<uint64_t, double> value;
  bool only_grows;
  std::string_view meaning;
};

std::vector<PoolFigure> figures_of(const jit::PoolStatistics& pool);
std::string text_of(const PoolFigure& figure);
// In Prometheus's text format.
std::string metrics();

}  // namespace tj::ext
