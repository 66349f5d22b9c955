#include "runner/judge/module_map.h"

#include "support/hash.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// A framework knows a file as the compiler was given it: perhaps relative, through a link, or with a prefix mapped
// away. So only the last component is sure to agree. Two files of one name then share a binding, which errs on the safe
// side as long as a mere namesake never claims it.
bool fits_binding(const TestBinding& binding, const CaseRun& test) {
  if (!binding.name_prefix.empty() && test.name.starts_with(binding.name_prefix)) return true;
  return test.line >= binding.first_line && test.line <= binding.last_line &&
         file_name(test.file) == file_name(binding.file);
}

bool surely_fits_binding(const TestBinding& binding, const CaseRun& test) {
  if (!fits_binding(binding, test)) return false;
  if (!binding.name_prefix.empty() && test.name.starts_with(binding.name_prefix)) return true;
  return names_source(test.file, binding.file);
}

void join_module(KnownModule& all, const KnownModule& one) {
  all.on_load.add(one.on_load);
  all.reordering.add(one.reordering);
  all.probes.add(one.probes);
  all.symbols.add(one.symbols);
  all.as_file.add(one.as_file);
  all.bindings.insert(all.bindings.end(), one.bindings.begin(), one.bindings.end());
}

}  // namespace

bool names_source(const fs::path& reported, const fs::path& real) {
  std::string tail = reported.lexically_normal();
  if (reported.is_absolute()) return real_path(tail) == real;
  while (tail.starts_with("../")) tail.erase(0, 3);
  return real.native().ends_with("/" + tail);
}

Reach KnownModule::bindings_of(const CaseRun& test) const {
  Reach reach;
  for (const Binding& binding : bindings) {
    if (fits_binding(*binding.where, test)) reach.add(binding.id);
  }
  return reach;
}

void KnownModule::claim_bindings(const CaseRun& test) {
  for (Binding& binding : bindings)
    binding.is_claimed = binding.is_claimed || surely_fits_binding(*binding.where, test);
}

Reach KnownModule::unclaimed_bindings() const {
  Reach reach;
  for (const Binding& binding : bindings) {
    if (!binding.is_claimed) reach.add(binding.id);
  }
  return reach;
}

Reach KnownModule::on_plain_load() const {
  Reach reach = on_load;
  reach.add(reordering);
  for (const Binding& binding : bindings) reach.add(binding.id);
  return reach;
}

Reach KnownModule::everything() const {
  Reach reach = on_plain_load();
  reach.add(probes);
  return reach;
}

ModuleMap::ModuleMap(const BuiltProject& project, Catalog& catalog) : project_(project), catalog_(catalog) {
  for (const Probe& probe : project.probes) slots_[probe.slot].add(catalog.id_of(probe.change));
  for (const uint32_t slot : project.idle_slots) slots_.try_emplace(slot);
  modules_.reserve(project.modules.size());
  for (const Module& module : project.modules) {
    KnownModule& known = modules_.emplace_back(make(module));
    by_path_[module.path] = &known;
    by_name_.emplace(file_name(module.path), &known);
    join_module(any_, known);
  }
  const fs::path build_dir = project.build_dir.empty() ? fs::path("/") : real_path(project.build_dir);
  for (const KnownModule& module : modules_) {
    std::string name = file_name(module.path);
    if (by_name_.count(name) > 1) name = fs::path(module.path).lexically_relative(build_dir).string();
    programs_[name] = &module;
    names_[&module] = name;
  }
}

KnownModule ModuleMap::make(const Module& module) {
  KnownModule known{.path = module.path};
  for (const Change& change : module.changes) {
    (change.weak && change.kind == "test-order" ? known.reordering : known.on_load).add(catalog_.id_of(change));
  }
  for (const Change& change : module.symbol_changes) known.symbols.add(catalog_.id_of(change));
  for (const Change& change : module.file_changes) known.as_file.add(catalog_.id_of(change));
  for (const Doubt& doubt : module.doubts) known.on_load.add(catalog_.id_of(doubt));
  for (const TestBinding& binding : module.bindings)
    known.bindings.push_back({&binding, catalog_.id_of(binding.change)});
  for (const uint32_t slot : module.slots) {
    if (const auto found = slots_.find(slot); found != slots_.end()) known.probes.add(found->second);
  }
  return known;
}

void ModuleMap::add_hit(uint32_t slot, Reach& reach) {
  if (const auto found = slots_.find(slot); found != slots_.end()) {
    reach.add(found->second);
  } else {
    reach.add(catalog_.id_of(Doubt{"unknown-probe", "it hit a probe that this build does not know",
                                   "Delete the build folder and any copies of its programs, and run again."}));
  }
}

KnownModule* ModuleMap::at(const std::string& path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

KnownModule* ModuleMap::at_or_copied_to(const std::string& path) {
  if (KnownModule* module = at(path)) return module;
  const auto [entry, is_new] = by_copy_.try_emplace(path, nullptr);
  std::error_code missing;
  const uintmax_t size = is_new ? fs::file_size(path, missing) : 0;
  if (!is_new || missing) return entry->second;
  std::string hash;  // a compiler that a test runs is too large to hash for nothing
  for (size_t i = 0; i < modules_.size() && entry->second == nullptr; ++i) {
    if (std::error_code gone; i == sizes_.size()) sizes_.push_back(fs::file_size(modules_[i].path, gone));
    if (sizes_[i] != size && sizes_[i] != UINTMAX_MAX) continue;
    if (hash.empty()) hash = hash_file(path);
    if (!hash.empty() && hash == project_.modules[i].hash) entry->second = &modules_[i];
  }
  return entry->second;
}

KnownModule* ModuleMap::named_like(const std::string& path) {
  const std::string name = file_name(path);
  const auto [first, end] = by_name_.equal_range(name);
  if (first == end) return nullptr;
  if (std::next(first) == end) return first->second;
  const auto [entry, is_new] = namesakes_.try_emplace(name);
  for (auto namesake = first; is_new && namesake != end; ++namesake) join_module(entry->second, *namesake->second);
  return &entry->second;
}

KnownModule& ModuleMap::identify(const std::string& path) {
  KnownModule* module = at_or_copied_to(path);
  if (module == nullptr) module = named_like(path);
  return module == nullptr ? any_ : *module;
}

const KnownModule* ModuleMap::program_named(const std::string& name) const {
  const auto found = programs_.find(name);
  return found == programs_.end() ? nullptr : found->second;
}

std::string ModuleMap::program_name(const std::string& path) {
  const auto found = names_.find(&identify(path));
  return found == names_.end() ? file_name(path) : found->second;
}

}  // namespace flakecov
