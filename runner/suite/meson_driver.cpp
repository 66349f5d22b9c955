// Meson takes one wrapper for all tests and tells it nothing of which it runs, so the launcher announces its files in
// the test's output, and Meson's log ties that to the test.
#include <algorithm>
#include <fstream>
#include <utility>

#include "runner/suite/meson_harness.h"
#include "runtime/launch_result.h"
#include "support/error.h"

namespace flakecov {
namespace {

struct MesonEntry {
  size_t position = 0;   // among all of Meson's tests
  std::string selector;  // picks it on Meson's command line
  SuiteTest test;
  Environment environment;  // with what it inherits of the variables that it extends
};

MesonEntry read_meson_entry(const Json& described, const fs::path& build_dir) {
  const Json& workdir = described.at("workdir");
  MesonEntry entry{.selector = described.at("selector"),
                   .test = {.command = described.at("cmd"),
                            .directory = workdir.is_string() ? fs::path(workdir.get<std::string>()) : build_dir,
                            .environment = described.at("env"),
                            .timeout_seconds = described.at("timeout"),
                            .properties = described.at("properties"),
                            .is_exclusive = !described.value("is_parallel", true)}};
  entry.test.properties["protocol"] = described.value("protocol", "exitcode");
  for (const auto& [name, value] : described.at("given_env").items()) {
    entry.environment[name] = value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
  }
  return entry;
}

// The selected tests. The others count only for the names, which must not depend on the selection.
std::vector<MesonEntry> read_meson_entries(const Json& all, const fs::path& build_dir) {
  std::map<std::string, int> counts;
  for (const Json& described : all) ++counts[described.at("name")];
  std::vector<SuiteTest> named;
  for (const Json& described : all) {
    const std::string name = described.at("name");
    named.push_back({.name = counts[name] > 1 ? join(described.at("suite"), "+") + " / " + name : name});
  }
  make_names_unique(named);
  std::vector<MesonEntry> entries;
  for (size_t position = 0; position < named.size(); ++position) {
    if (!all[position].contains("selector")) continue;
    MesonEntry& entry = entries.emplace_back(read_meson_entry(all[position], build_dir));
    entry.position = position;
    entry.test.name = named[position].name;
  }
  return entries;
}

void apply_meson_result(Execution& execution, const Json& logged) {
  const std::string result = logged.value("result", "");
  if (result == "OK" || result == "EXPECTEDFAIL") {
    apply_runner_outcome(execution, Outcome::passed, "");
  } else if (result == "SKIP") {
    apply_runner_outcome(execution, Outcome::skipped, "");
  } else if (result == "TIMEOUT") {
    apply_runner_outcome(execution, Outcome::timed_out, "Meson stopped it at its time limit");
    execution.seconds = logged.value("duration", 0.0);
  } else if (result == "INTERRUPT") {
    apply_runner_outcome(execution, Outcome::not_run, "Meson stopped before this test finished");
  } else if (result == "UNEXPECTEDPASS") {
    apply_runner_outcome(execution, Outcome::failed, "it passed, but should_fail is set");
  } else {
    apply_runner_outcome(execution, Outcome::failed, is_failure(execution.outcome) ? "" : "Meson reports " + result);
  }
}

fs::path announced_files(const Json& logged, const fs::path& prefix) {
  const std::string announcement = FLAKECOV_ANNOUNCEMENT + prefix.string();
  for (const char* stream : {"stderr", "stdout"}) {
    const std::string text = logged.contains(stream) && logged[stream].is_string() ? logged[stream] : "";
    if (const size_t at = text.find(announcement); at != std::string::npos) {
      const size_t start = at + announcement.size();
      return prefix.string() + text.substr(start, text.find_first_not_of("-0123456789", start) - start);
    }
  }
  return prefix;
}

class MesonDriver final : public Driver {
 public:
  explicit MesonDriver(const DriverContext& context) : context_(context), build_dir_(context.project.build_dir) {}

  std::vector<SuiteTest> find_tests() override {
    refuse_repeat_option(context_.settings.test_args);
    const fs::path folder = context_.launches.fresh_path();
    const fs::path file = folder / "description";
    const ProcessResult listed = run_process({meson_harness_words(context_, folder, {{"description", file.string()}})});
    if (!listed.ok() || !fs::exists(file)) throw Error("Meson could not list the tests\n" + listed.output);
    try {
      const Json description = Json::parse(read_file(file));
      if (description.at("tests").empty()) throw Error("no tests found: add them to meson.build with test()");
      entries_ = read_meson_entries(description.at("tests"), build_dir_);
      rerun_options_ = description.at("options");
    } catch (const Json::exception& failure) {
      throw Error(std::string("cannot read Meson's list of tests: ") + failure.what());
    }
    if (entries_.empty()) {
      Words words{"meson", "test"};
      append(words, context_.settings.test_args);
      throw Error("no tests found by `" + shell_join(words) + "`\n" + listed.output);
    }
    std::vector<SuiteTest> tests;
    tests.reserve(entries_.size());
    for (const MesonEntry& entry : entries_) {
      tests.push_back(entry.test);
      by_name_[entry.test.name] = &entry;
    }
    return tests;
  }

  // Whole tests share one call of Meson, as long as none comes twice. A part or an untraced test needs its own.
  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    std::vector<Execution> executions(jobs.size());
    std::vector<Wanted> rounds;
    std::map<size_t, size_t> times;
    for (size_t at = 0; at < jobs.size(); ++at) {
      const Job& job = jobs[at];
      if (job.test >= entries_.size()) throw Error("Meson itself cannot be run as a test");
      const MesonEntry& entry = entries_[job.test];
      executions[at] = unstarted_execution(entry.test, "Meson stopped before this test started");
      if (job.invocation.words != entry.test.command || job.invocation.untraced) {
        run_meson({{entry.position, &executions[at]}}, job.invocation, conditions);
        continue;
      }
      const size_t round = times[job.test]++;
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round][entry.position] = &executions[at];
    }
    for (const Wanted& round : rounds) run_meson(round, {}, conditions);
    if (auto failure = std::exchange(own_failure_, std::nullopt)) executions.push_back(std::move(*failure));
    return executions;
  }

  std::string rerun_command(size_t test) override {
    Words words{"meson", "test", "-C", build_dir_, "--no-rebuild"};
    append(words, rerun_options_);
    words.emplace_back("--verbose");
    if (test < entries_.size()) words.push_back(entries_[test].selector);
    return shell_join(words);
  }

  Environment environment_of(const SuiteTest& test) override {
    const auto found = by_name_.find(test.name);
    return found != by_name_.end() ? found->second->environment : Environment();
  }

 private:
  using Wanted = std::map<size_t, Execution*>;  // by Meson's position

  void run_meson(const Wanted& wanted, const Invocation& part, const Conditions& conditions) {
    if (pending_interrupt() != 0) return;
    const fs::path folder = context_.launches.fresh_path();
    Words options{"-n", "-d", "-x"};
    // The launcher drops the command that Meson puts after the part's.
    if (!part.words.empty()) options.insert(options.end(), {"-k", std::to_string(part.words.size())});
    std::vector<size_t> positions;
    for (const auto& [position, execution] : wanted) {
      const std::string& protocol = execution->test.properties.at("protocol");
      if (protocol != "exitcode" && protocol != "gtest" && options.back() != "-a") options.emplace_back("-a");
      positions.push_back(position);
    }
    const Json request{{"positions", positions},
                       {"launcher", context_.launches.launch_words(folder / "test", part, options)},
                       {"logbase", (folder / "log").string()},
                       {"jobs", conditions.serial ? 1 : context_.settings.jobs}};
    const auto show = [&](std::string_view line) {
      if (contains(line, "/")) context_.progress.status(trim(line));
    };
    const ProcessResult result =
        LaunchFolder::run_guarded({meson_harness_words(context_, folder, request), {}, conditions.environment},
                                  {.on_line = show, .output_limit = 2000});
    std::vector<Outcome> logged;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      if (file.path().extension() == ".json") logged = read_log(file.path(), folder / "test", wanted);
    }
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    if (pending_interrupt() != 0) return;
    if (result.ok() && logged.empty()) throw Error("Meson ran no test\n" + result.output);
    if (!result.ok() && std::ranges::none_of(logged, fails_the_runner)) {
      own_failure_ = runner_failure("meson", build_dir_, result);
    }
  }

  // Fills in the executions that the log speaks of, and gives their outcomes.
  static std::vector<Outcome> read_log(const fs::path& path, const fs::path& prefix, const Wanted& wanted) {
    std::vector<Outcome> outcomes;
    std::ifstream log(path);
    for (std::string line; std::getline(log, line);) {
      const Json logged = Json::parse(line, nullptr, false);
      if (!logged.is_object()) continue;
      const std::string shown = logged.value("name", "");
      const auto found = wanted.find(std::strtoul(shown.c_str() + (shown.rfind('#') + 1), nullptr, 10));
      if (found == wanted.end()) continue;
      Execution execution = LaunchFolder::collect(announced_files(logged, prefix));
      execution.test = std::move(found->second->test);
      apply_meson_result(execution, logged);
      outcomes.push_back(execution.outcome);
      *found->second = std::move(execution);
    }
    return outcomes;
  }

  DriverContext context_;
  fs::path build_dir_;
  std::vector<MesonEntry> entries_;
  std::map<std::string, const MesonEntry*> by_name_;
  Words rerun_options_;
  std::optional<Execution> own_failure_;
};

}  // namespace

std::unique_ptr<Driver> make_meson_driver(const DriverContext& context) {
  return std::make_unique<MesonDriver>(context);
}

}  // namespace flakecov
