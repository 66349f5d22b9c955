#include "runner/stress/conditions.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <clocale>

namespace flakecov {
namespace {

struct VariationContext {
  int workers;
  const fs::path& folder;
  Words& notes;
};

using ConditionList = std::vector<Condition>;

ConditionList vary_workers(const VariationContext& context) {
  const int many = std::max(4 * static_cast<int>(usable_cores().size()), 2 * context.workers);
  return {{.name = "one worker"}, {.name = fmt::format("{} workers", many), .workers = many}};
}

// The two ends of the day, odd offsets and summer time. Each has a spelling for systems without the zone database.
ConditionList vary_timezone(const VariationContext& context) {
  ConditionList conditions;
  for (const auto& [zone, rule] : {std::pair{"Pacific/Kiritimati", "LINT-14"},
                                   {"Pacific/Pago_Pago", "SST11"},
                                   {"Asia/Kathmandu", "NPT-5:45"},
                                   {"America/St_Johns", "NST3:30NDT,M3.2.0,M11.1.0"},
                                   {"UTC", "UTC0"}}) {
    const std::string value = fs::exists(fs::path("/usr/share/zoneinfo") / zone) ? zone : rule;
    conditions.push_back({"TZ=" + value, "timezone", {{"TZ", value}}, {}, context.workers});
  }
  return conditions;
}

bool is_installed_locale(const std::string& name) {
  const locale_t locale = newlocale(LC_ALL_MASK, name.c_str(), nullptr);
  if (locale != nullptr) freelocale(locale);
  return locale != nullptr;
}

bool compile_locale(const std::string& name, const fs::path& folder) {
  if (fs::exists(folder / name)) return true;
  fs::create_directories(folder);
  const TemporaryFolder work(folder);
  const fs::path made = work.path() / name;
  if (!run_process({{"localedef", "-i", name.substr(0, name.find('.')), "-f", "UTF-8", made}}).ok()) return false;
  fs::rename(made, folder / name);
  return true;
}

// Turkish has a decimal comma, day-first dates, translated messages, and an i whose capital is not I.
ConditionList vary_locale(const VariationContext& context) {
  ConditionList conditions;
  for (const std::string name : {"tr_TR.UTF-8", "C", "C.UTF-8"}) {
    Condition condition{"LC_ALL=" + name, "locale", {{"LC_ALL", name}, {"LANG", name}}, {}, context.workers};
    if (!is_installed_locale(name)) {
      if (!compile_locale(name, context.folder)) {
        context.notes.push_back("The locale " + name + " was left out. Install the package locales to get it.");
        continue;
      }
      condition.environment["LOCPATH"] = context.folder;
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

ConditionList vary_cpu(const VariationContext&) { return {one_core(), contention()}; }

ConditionList vary_memory(const VariationContext& context) {
  ConditionList conditions;
  for (const int64_t mebibytes : {256, 1024}) {
    conditions.push_back({.name = fmt::format("{} MiB of memory", mebibytes),
                          .cause = "resources",
                          .wrapper = {"prlimit", fmt::format("--data={}", mebibytes << 20)},
                          .workers = context.workers,
                          .limits_memory = true});
  }
  return conditions;
}

ConditionList vary_files(const VariationContext& context) {
  ConditionList conditions;
  for (const int count : {64, 256}) {
    const Words wrapper{"prlimit", fmt::format("--nofile={}", count)};
    conditions.push_back({fmt::format("{} descriptors", count), "resources", {}, wrapper, context.workers});
  }
  return conditions;
}

// New memory then holds 0x5a, 0xfe and 0: a positive number, a negative one, and what hides the fault.
ConditionList vary_heap(const VariationContext& context) {
  ConditionList conditions;
  for (const int pattern : {165, 1, 255}) conditions.emplace_back(filled_heap(pattern)).workers = context.workers;
  return conditions;
}

struct Variation {
  std::string_view name;
  ConditionList (*conditions)(const VariationContext&);
};

constexpr std::array variations{
    Variation{"workers", vary_workers}, Variation{"timezone", vary_timezone}, Variation{"locale", vary_locale},
    Variation{"cpu", vary_cpu},         Variation{"memory", vary_memory},     Variation{"files", vary_files},
    Variation{"heap", vary_heap},
};

}  // namespace

std::vector<int> usable_cores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

Words variation_names() {
  Words names;
  for (const Variation& variation : variations) names.emplace_back(variation.name);
  return names;
}

std::vector<Condition> conditions_of(const Recipe& recipe, const fs::path& folder, Words& notes) {
  ConditionList conditions{{.workers = recipe.workers}};
  for (const Variation& variation : variations) {
    if (std::ranges::count(recipe.vary, variation.name) == 0) continue;
    std::ranges::move(variation.conditions({recipe.workers, folder, notes}), std::back_inserter(conditions));
  }
  return conditions;
}

Condition one_core() {
  const Words wrapper{"taskset", "-c", std::to_string(usable_cores().front())};
  return {.name = "one core", .cause = "resources", .wrapper = wrapper, .limits_cores = true};
}

// The test gets about a tenth of a core.
Condition contention() {
  return {.name = "busy cores",
          .cause = "timing",
          .wrapper = {"nice", "-n", "10"},
          .spinners = static_cast<int>(usable_cores().size())};
}

// glibc does not fill what passes through its per-thread cache.
Condition filled_heap(int pattern) {
  const std::string own = environment_value("GLIBC_TUNABLES");
  return {fmt::format("MALLOC_PERTURB_={}", pattern),
          "heap",
          {{"MALLOC_PERTURB_", std::to_string(pattern)},
           {"GLIBC_TUNABLES", own + (own.empty() ? "" : ":") + "glibc.malloc.tcache_count=0"}}};
}

}  // namespace flakecov
