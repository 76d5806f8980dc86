#include "ext/status.h"

#include <string>

#include "ext/activation.h"
#include "ext/pool_report.h"
#include "ext/profile_report.h"
#include "jit/runtime/runtime.h"
#include "vm/layout/zend.h"

extern "C" {
#include <ext/standard/info.h>
}

namespace tj::ext {
namespace {

template <typename Counts>
void add_counts(zval* array, const Counts& counts) {
  for (const auto& [name, count] : counts) {
    add_assoc_long_ex(array, name.data(), name.size(), static_cast<zend_long>(count));
  }
}

void add_text_or_null(zval* array, const char* key, const std::optional<std::string>& text) {
  if (text) {
    add_assoc_stringl(array, key, text->data(), text->size());
  } else {
    add_assoc_null(array, key);
  }
}

void add_pool(zval* status) {
  const jit::PoolStatistics statistics = jit::pool_statistics();
  zval pool;
  array_init(&pool);
  add_assoc_bool(&pool, "shared", !statistics.problem);
  add_text_or_null(&pool, "problem", statistics.problem);
  for (const auto& [key, value, only_grows, meaning] : figures_of(statistics)) {
    if (const auto* count = std::get_if<uint64_t>(&value)) {
      add_assoc_long_ex(&pool, key.data(), key.size(), static_cast<zend_long>(*count));
    } else {
      add_assoc_double_ex(&pool, key.data(), key.size(), std::get<double>(value));
    }
  }
  add_assoc_zval(status, "pool", &pool);
}

void print_row(std::string_view name, const std::string& value) {
  php_info_print_table_row(2, std::string(name).c_str(), value.c_str());
}

}  // namespace

void build_status(zval* status) {
  array_init(status);
  const std::optional<std::string> reason = disabled_reason();
  add_assoc_bool(status, "enabled", !reason);
  add_text_or_null(status, "disabled_reason", reason);
  add_text_or_null(status, "cache_problem", jit::cache_problem());

  const jit::Statistics statistics = jit::statistics();
  add_counts(status, statistics.counters);
  add_assoc_double(status, "compile_seconds", statistics.compile_seconds);
  for (const auto& [name, counts] : statistics.groups) {
    zval group;
    array_init(&group);
    add_counts(&group, counts);
    add_assoc_zval_ex(status, name.data(), name.size(), &group);
  }

  zval passes;
  array_init(&passes);
  for (const std::string_view name : jit::pass_names()) add_next_index_stringl(&passes, name.data(), name.size());
  add_assoc_zval(status, kPassesKey, &passes);
  add_pool(status);
  add_profile_totals(status);
}

void print_status_table() {
  php_info_print_table_start();
  print_row("version", TRACEJIT_VERSION);
  const std::optional<std::string> reason = disabled_reason();
  print_row("enabled", reason ? "no" : "yes");
  print_row("disabled_reason", reason.value_or("none"));
  print_row("cache_problem", jit::examine_cache().value_or("none"));

  const jit::Statistics statistics = jit::statistics();
  for (const auto& [name, count] : statistics.counters) print_row(name, std::to_string(count));
  print_row("compile_seconds", std::to_string(statistics.compile_seconds));
  for (const auto& [group, counts] : statistics.groups) {
    for (const auto& [name, count] : counts) print_row(std::string(group) + "." + name, std::to_string(count));
  }

  std::string passes;
  for (const std::string_view name : jit::pass_names()) passes.append(passes.empty() ? "" : ", ").append(name);
  print_row(kPassesKey, passes);
  const jit::PoolStatistics pool = jit::pool_statistics();
  print_row("pool.shared", pool.problem ? "no" : "yes");
  print_row("pool.problem", pool.problem.value_or("none"));
  for (const PoolFigure& figure : figures_of(pool)) print_row(std::string("pool.").append(figure.key), text_of(figure));
  php_info_print_table_end();
}

}  // namespace tj::ext
