#include "runner/judge/scan.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/build/object_file.h"
#include "runner/judge/test_output.h"
#include "support/paths.h"

namespace flakecov {

namespace {

Span start_up_of(const FrameworkProcess& process, const std::vector<Interval>& intervals) {
  Span span = {process.is_root ? 0 : std::min(process.span.first, intervals.size()), process.span.end};
  // Static initialisers run before the framework makes itself known.
  for (size_t i = std::min(span.first + 1, intervals.size()); i-- > 0;) {
    if (std::ranges::count(intervals[i].modules, process.program) == 0) continue;
    span.first = i;
    break;
  }
  for (const CaseRun& test : process.cases) {
    for (const Span& part : {test.suite_setup, test.span}) {
      if (part.first < part.end) span.end = std::min(span.end, part.first);
    }
  }
  return span;
}

// Coverage counts, bytecode and the notes of build tools, on which no test's outcome depends.
bool is_tool_cache(std::string_view path) {
  return path.ends_with(".gcda") || path.ends_with(".profraw") || contains(path, "/__pycache__") ||
         contains(path, "/.pytest_cache") || contains(path, "/.deps/") || contains(path, "/.ninja_");
}

}  // namespace

void PathUse::add(Access access) {
  if (access != Access::look && access != Access::miss && access != Access::list) ++opens;
  if (modifies(access)) {
    if (!first_write) first_write = access;
    discarded = discarded || access != Access::write;
    only_created = only_created && access == Access::create;
  } else if (discarded) {
    read_back = true;
  } else {
    (access == Access::miss ? missed : access == Access::look ? looked : access == Access::list ? listed : read) = true;
  }
}

Reach Scan::over(Span span) const {
  Reach reach;
  for (size_t i = span.first; i < std::min(span.end, intervals.size()); ++i) reach.add(intervals[i]);
  return reach;
}

Scanner::Scanner(const BuiltProject& project, InputMap& inputs, ModuleMap& modules, Catalog& catalog)
    : project_(project), inputs_(inputs), modules_(modules), catalog_(catalog) {
  for (const Doubt& doubt : project.doubts) everywhere_.add(catalog.id_of(doubt));
}

Scan Scanner::scan(const Trial& trial) {
  const Execution& execution = trial.execution;
  const Trace& trace = execution.trace;
  Scan scan{.intervals = std::vector<Reach>(std::max<size_t>(trace.intervals.size(), 1)), .throughout = everywhere_};
  for (size_t i = 0; i < trace.intervals.size(); ++i) {
    for (const uint32_t slot : trace.intervals[i].slots) modules_.add_hit(slot, scan.intervals[i]);
  }
  scan_modules(trace, scan);
  scan_foreign_users(trace, scan);
  scan_files(trial, scan);
  scan_glimpses(trial, scan);
  scan.has_unwatched_program = trial.selection.untraced || !trace.unwatched_programs.empty();
  if (trial.selection.untraced) {
    scan.throughout.add(catalog_.id_of(Doubt{"untraced", "it cannot bear tracing, so what it ran is not known",
                                             "Run it again to see whether the failure repeats."}));
    return scan;
  }
  const SuiteTest& test = execution.test;
  if (test.directory.is_absolute()) {
    scan.throughout.add(inputs_.reach_of(Access::look, inputs_.resolve(test.directory.string())));
  }
  if (!test.command.empty() && contains(test.command[0], "/")) {
    scan.throughout.add(reach_of_running(fs::absolute(test.directory / test.command[0]).string(), scan));
  }
  scan.throughout.add(doubts_about(trial));
  return scan;
}

void Scanner::scan_modules(const Trace& trace, Scan& scan) {
  std::vector<KnownModule*> programs;
  for (const FrameworkProcess& process : trace.processes) {
    scan.start_ups.push_back(start_up_of(process, trace.intervals));
    programs.push_back(&modules_.identify(process.program));
    scan.registrars.push_back({programs.back()});
    scan.started.insert(programs.back());
  }
  for (size_t i = 0; i < trace.intervals.size(); ++i) {
    for (const std::string& path : trace.intervals[i].modules) {
      KnownModule& module = modules_.identify(path.starts_with('/') ? inputs_.resolve(path).real : path);
      scan.started.insert(&module);
      // A death test starts its program again, in the middle of a case.
      bool registers_cases = false;
      for (size_t p = 0; p < programs.size(); ++p) {
        const bool is_in_start_up = i >= scan.start_ups[p].first && i < scan.start_ups[p].end;
        if (trace.processes[p].cases.empty() || (programs[p] != &module && !is_in_start_up)) continue;
        // Another program that happens to start now has cases of its own, or none that we can see.
        if (programs[p] != &module && !contains(fs::path(path).filename().string(), ".so")) continue;
        scan.registrars[p].insert(&module);
        registers_cases = true;
      }
      scan.intervals[i].add(registers_cases ? module.on_load : module.on_plain_load());
    }
  }
}

// A changed symbol that can take no probe gets one where our code refers to it or calls dlsym. Other code has none.
void Scanner::scan_foreign_users(const Trace& trace, Scan& scan) {
  const auto looks_up_symbols = [&](const KnownModule* module) {
    const auto [entry, is_new] = looks_up_symbols_.try_emplace(module);
    if (is_new) entry->second = SymbolTable(module->path).mentions("dlsym");
    return entry->second;
  };
  for (size_t i = 0; i < trace.intervals.size(); ++i) {
    for (const std::string& path : trace.intervals[i].hosted) scan.intervals[i].add(modules_.identify(path).symbols);
    for (const std::string& path : trace.intervals[i].plug_ins) {
      const Reach& symbols = modules_.identify(path).symbols;
      if (!symbols.empty() && std::ranges::none_of(scan.started, looks_up_symbols)) scan.intervals[i].add(symbols);
    }
  }
}

// Ways of meeting a change that mostly mean nothing, and now and then are the whole test, as with a limit on a file's
// size.
void Scanner::scan_glimpses(const Trial& trial, Scan& scan) {
  for (const auto& [path, use] : scan.uses) {
    if (!use.looked || use.opens > 0) continue;
    const std::string real(path);
    const KnownModule* module = modules_.at(real);
    if (inputs_.is_modified(real) || (module != nullptr && !module->as_file.empty())) {
      scan.unproven = "it examined " + file_name(real) + ", which has changed";
    }
  }
  for (const std::string& program : trial.execution.trace.unwatched_programs) {
    const std::string name = inputs_.edited_file_named_by(program, trial.execution.test.command);
    if (!name.empty()) scan.unproven = "it ran a static program that may have examined " + name;
  }
}

void Scanner::scan_files(const Trial& trial, Scan& scan) {
  for (const FileAccess& file : trial.unseen_accesses) scan.uses[file.path].add(file.access);
  const auto& intervals = trial.execution.trace.intervals;
  for (size_t i = 0; i < intervals.size(); ++i) {
    for (const FileAccess& file : intervals[i].files) scan_access(file, i, trial.execution, scan);
  }
  // These come last, or what it read would seem to be of its own making.
  for (const FileAccess& file : trial.possible_writes) scan.uses[file.path].add(file.access);
  std::erase_if(scan.uses, [&](const auto& use) {
    // A test command may link our programs, but what they carry is known.
    return is_tool_cache(use.first) ||
           (use.second.first_write && trial.compiled_meanwhile && modules_.at(std::string(use.first)));
  });
}

void Scanner::scan_access(const FileAccess& file, size_t interval, const Execution& execution, Scan& scan) {
  const auto& [access, spelling] = file;
  Reach& reach = scan.intervals[interval];
  const auto use_of = [&](std::string_view path) -> PathUse& {
    return scan.uses.try_emplace(path, PathUse{.interval = interval}).first->second;
  };
  if (access == Access::match) {
    const std::string file = inputs_.file_that_came_or_went(spelling);
    if (!file.empty()) scan.unproven = "a wildcard of make's matches " + file + ", which came or went";
    return;
  }
  if (access == Access::run) reach.add(reach_of_running(spelling, scan));
  if (access == Access::run && !contains(file_name(spelling), ".so")) scan.programs.insert(file_name(spelling));
  if (!spelling.starts_with('/')) {
    access == Access::run ? void(scan.bare_names.insert(spelling)) : use_of(spelling).add(access);
    return;
  }
  const ResolvedPath& path = inputs_.resolve(spelling);
  reach.add(path.on_the_way);
  if (path.real.empty()) return;
  PathUse& use = use_of(path.real);
  const bool is_own = use.discarded && use.first_write != Access::remove;
  if (access != Access::survey) use.add(access);
  if (is_own && access != Access::list) return;
  reach.add(inputs_.reach_of(access, path));
  if (access != Access::read) return;
  const bool is_built = is_within(path.real, project_.build_dir);
  KnownModule* module = is_built ? modules_.at_or_copied_to(path.real) : modules_.at(path.real);
  // A sanitizer reads the running program only to name the frames of its report.
  if (module != nullptr && (!scan.started.contains(module) || sanitizer_report(execution.output).empty())) {
    reach.add(module->everything());
    reach.add(module->as_file);
  }
}

Reach Scanner::reach_of_running(const std::string& path, const Scan& scan) {
  Reach reach;
  KnownModule* module = nullptr;
  bool surely_ran = true;
  if (path.starts_with('/')) {
    const ResolvedPath& resolved = inputs_.resolve(path);
    reach = inputs_.reach_of(Access::run, resolved);
    module = modules_.at_or_copied_to(resolved.real);
    if (std::error_code ignored; module == nullptr && !fs::exists(resolved.real, ignored)) {
      module = modules_.named_like(resolved.real);  // a copy that is gone, or one step of a search along PATH
      surely_ran = false;
    }
  } else {
    reach = inputs_.reach_of_bare_name(path);
    module = modules_.named_like(path);
  }
  if (module == nullptr) return reach;
  const auto is_this_one = [&](const KnownModule* other) {
    return other == module || (module->path.empty() && other->path.ends_with("/" + fs::path(path).filename().string()));
  };
  if (std::ranges::any_of(scan.started, is_this_one)) {
    reach.add(module->on_load);
    return reach;
  }
  reach.add(module->on_plain_load());
  if (surely_ran) {
    reach.add(catalog_.id_of(
        Doubt{"silent-program",
              fmt::format("{} left no trace, so what it ran is not known", fs::path(path).filename().string()),
              "Check that it can start, that flakecov-cc linked it, and that it may write to the temporary folder."}));
  }
  return reach;
}

Reach Scanner::doubts_about(const Trial& trial) {
  Reach reach;
  const Trace& trace = trial.execution.trace;
  if (!trace.damage.empty()) {
    reach.add(catalog_.id_of(Doubt{"damaged-trace", "its trace is incomplete: " + trace.damage,
                                   "Run it again. A test must leave flakecov's trace files alone."}));
  }
  if (trace.unwatched_programs.empty()) return reach;
  // A look for an added or deleted file leaves no mark, so only edited files can be ruled out.
  const auto may_have_read = [&](const ChangedInput& input) {
    if (input.status != FileStatus::modified) return !input.compiled;
    return !trial.opens || trial.opens->may_have_opened(trial.execution.lifetime.start, input.path);
  };
  const auto input = std::ranges::find_if(project_.inputs, may_have_read);
  if (input == project_.inputs.end() && project_.uncertain_inputs.empty()) return reach;
  const std::string& file = input != project_.inputs.end() ? input->path : project_.uncertain_inputs.begin()->first;
  reach.add(
      catalog_.id_of(Doubt{"unwatched-program",
                           fmt::format("it ran {}, whose file accesses cannot be seen, and which may have read {}",
                                       fs::path(trace.unwatched_programs.front()).filename().string(), file),
                           "Link that program dynamically."}));
  return reach;
}

}  // namespace flakecov
