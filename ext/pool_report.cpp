#include "ext/pool_report.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "ext/activation.h"

namespace tj::ext {

std::vector<PoolFigure> figures_of(const jit::PoolStatistics& pool) {
  return {
      {"workers", pool.workers, false, "Living workers that have served a request."},
      {"requests", pool.requests, true, "Requests served."},
      {"generations", pool.generations, true, "Times that the shared code has started from nothing."},
      {"regions", pool.regions, false, "Compiled regions that outlive a request and are in use."},
      {"compilations", pool.compilations, true, "Regions compiled."},
      {"code_bytes", pool.code_bytes, false, "Machine code in the buffer."},
      {"memory_bytes", pool.memory_bytes, false, "Shared memory that holds code, its tables and recordings."},
      {"queue", pool.queue, false, "Roots that wait to be compiled."},
      {"compile_seconds", pool.compile_seconds, true, "CPU time spent on compiling."},
      {"exits", pool.exits, true, "Returns from the middle of compiled code to the interpreter."},
      {"errors", pool.errors, true, "Compilations given up for a fault of the compiler."},
  };
}

// Unlike printf(), this does not heed the script's locale.
std::string text_of(const PoolFigure& figure) {
  std::array<char, 32> digits{};
  const auto write = [&](auto number) { return std::to_chars(digits.begin(), digits.end(), number).ptr; };
  return {digits.data(), std::visit(write, figure.value)};
}

std::string metrics() {
  const jit::PoolStatistics pool = jit::pool_statistics();
  std::vector<PoolFigure> figures = {
      {"enabled", uint64_t{disabled_reason() ? 0U : 1U}, false, "Whether the JIT is on."},
      {"shared", uint64_t{pool.problem ? 0U : 1U}, false,
       "Whether the other figures are a pool's, and not one process's."},
  };
  std::ranges::copy(figures_of(pool), std::back_inserter(figures));
  std::string text;
  for (const PoolFigure& figure : figures) {
    const std::string name = std::string("tracejit_").append(figure.key).append(figure.only_grows ? "_total" : "");
    text.append("# HELP ").append(name).append(" ").append(figure.meaning);
    text.append("\n# TYPE ").append(name).append(figure.only_grows ? " counter\n" : " gauge\n");
    text.append(name).append(" ").append(text_of(figure)).append("\n");
  }
  return text;
}

}  // namespace tj::ext
