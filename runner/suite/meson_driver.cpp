// Meson takes one wrapper for all tests and tells it nothing of which it runs, so the launcher announces its files in
// the test's output, and Meson's log ties that to the test.
#include <algorithm>
#include <fstream>
#include <set>

#include "runner/suite/driver.h"
#include "runtime/launch_result.h"
#include "support/error.h"
#include "support/json.h"

namespace flakecov {
namespace {

struct MesonEntry {
  std::string name;
  Words suites;  // "project" or "project:suite"
  SuiteTest test;

  std::string project() const { return suites.empty() ? "" : suites.front().substr(0, suites.front().find(':')); }
};

MesonEntry read_meson_entry(const Json& listed, const fs::path& build_dir) {
  MesonEntry entry{listed.at("name"), listed.at("suite")};
  const Json& workdir = listed.at("workdir");
  const Json& timeout = listed.at("timeout");
  entry.test = {.name = entry.name,
                .command = listed.at("cmd"),
                .directory = workdir.is_string() ? fs::path(workdir.get<std::string>()) : build_dir,
                .environment = listed.at("env"),
                .timeout_seconds = timeout.is_number() ? std::max(timeout.get<double>(), 0.0) : 0,
                .properties = {{"protocol", listed.value("protocol", "exitcode")}},
                .is_exclusive = !listed.value("is_parallel", true)};
  return entry;
}

// Meson shows "name", "project:suite / name" or, in later versions, "suite - project:name".
bool is_shown_as(const MesonEntry& entry, std::string_view shown) {
  if (shown == entry.name) return true;
  if (!shown.ends_with(" / " + entry.name) && !shown.ends_with(":" + entry.name)) return false;
  shown.remove_suffix(entry.name.size());
  std::string words(shown);
  for (const char* separator : {" / ", " - ", ":"}) words = replace_all(std::move(words), separator, "+");
  const Words parts = split(words, '+');
  std::set<std::string> own;
  for (const std::string& suite : entry.suites) {
    for (const std::string& part : split(replace_all(suite, ":", "+"), '+')) own.insert(part);
  }
  return own == std::set(parts.begin(), parts.end());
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
    try {
      for (const Json& listed : Json::parse(read_file(build_dir_ / "meson-info/intro-tests.json"))) {
        entries_.push_back(read_meson_entry(listed, build_dir_));
      }
    } catch (const Json::exception& failure) {
      throw Error(std::string("cannot read Meson's list of tests: ") + failure.what());
    }
    name_entries();
    keep_selected();
    std::vector<SuiteTest> tests;
    tests.reserve(entries_.size());
    for (const MesonEntry& entry : entries_) tests.push_back(entry.test);
    return tests;
  }

  // Whole tests share one call of Meson, as long as none comes twice. Each part of a test needs its own.
  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    std::vector<Execution> executions(jobs.size());
    std::vector<std::map<size_t, Execution*>> rounds;
    std::map<size_t, size_t> times;
    for (size_t at = 0; at < jobs.size(); ++at) {
      const Job& job = jobs[at];
      executions[at] = {.test = entries_.at(job.test).test, .detail = "Meson stopped before this test started"};
      executions[at].trace.intervals.emplace_back();
      if (job.invocation.words != executions[at].test.command) {
        run_meson({{job.test, &executions[at]}}, job.invocation, conditions);
        continue;
      }
      const size_t round = times[job.test]++;
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round][job.test] = &executions[at];
    }
    for (const auto& round : rounds) run_meson(round, {}, conditions);
    return executions;
  }

  std::string rerun_command(size_t test) override {
    Words words = meson_words({"--verbose"});
    words.push_back(entries_.at(test).project() + ":" + entries_.at(test).name);
    return shell_join(words);
  }

 private:
  // The user's names of tests are left out, since we name the tests ourselves. A word after an option may be its value.
  Words meson_words(const Words& options, bool with_names = false) const {
    Words words{"meson", "test", "-C", build_dir_, "--no-rebuild"};
    static const std::set<std::string> valued{
        "--suite",     "--no-suite",      "--setup", "-t",       "--timeout-multiplier",
        "--test-args", "--num-processes", "-j",      "--maxfail"};
    for (const std::string& word : context_.settings.test_args) {
      const bool is_name = !word.starts_with('-') && !valued.contains(words.back());
      if (word != "-v" && word != "--verbose" && (with_names || !is_name)) words.push_back(word);
    }
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  void name_entries() {
    std::map<std::string, int> counts;
    for (const MesonEntry& entry : entries_) ++counts[entry.name];
    std::vector<SuiteTest> tests;
    for (MesonEntry& entry : entries_) {
      if (counts[entry.name] > 1) entry.test.name = join(entry.suites, "+") + " / " + entry.name;
      tests.push_back(entry.test);
    }
    make_names_unique(tests);
    for (size_t at = 0; at < tests.size(); ++at) entries_[at].test.name = tests[at].name;
  }

  // Even with no arguments, the project's default set-up may exclude suites.
  void keep_selected() {
    if (entries_.empty()) throw Error("no tests found: add them to meson.build with test()");
    const Words words = meson_words({"--list"}, true);
    const ProcessResult listed = run_process({words});
    const Words lines = split(listed.output, '\n');
    std::erase_if(entries_, [&](const MesonEntry& entry) {
      return std::ranges::none_of(
          lines, [&](const std::string& line) { return line.ends_with(entry.name) && is_shown_as(entry, line); });
    });
    if (entries_.empty()) throw Error("no tests found by `" + shell_join(words) + "`\n" + listed.output);
  }

  void run_meson(std::map<size_t, Execution*> wanted, const Invocation& part, const Conditions& conditions) {
    if (pending_interrupt() != 0) return;
    const fs::path folder = context_.launches.fresh_path();
    fs::create_directory(folder);
    Words options{"-n"};
    // The launcher drops the command that Meson puts after the part's.
    if (!part.words.empty()) options.insert(options.end(), {"-k", std::to_string(part.words.size())});
    std::set<std::string> names;
    for (const auto& [position, execution] : wanted) {
      const std::string& protocol = execution->test.properties.at("protocol");
      if (protocol != "exitcode" && protocol != "gtest" && options.back() != "-ad") options.emplace_back("-ad");
      names.insert(entries_[position].project() + ":" + entries_[position].name);
    }
    const std::string wrapper = shell_join(context_.launches.launch_words(folder / "test", part, options));
    Words words = meson_words({"--wrapper", wrapper, "--logbase", folder / "log"});
    const int jobs = conditions.serial ? 1 : context_.settings.jobs;
    if (jobs > 0) words.insert(words.end(), {"--num-processes", std::to_string(jobs)});
    words.insert(words.end(), names.begin(), names.end());

    const auto show = [&](std::string_view line) {
      if (contains(line, "/")) context_.progress.status(trim(line));
    };
    const ProcessResult result =
        LaunchFolder::run_guarded({words, {}, conditions.environment}, {.on_line = show, .output_limit = 2000});
    const size_t asked = wanted.size();
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      if (file.path().extension() == ".json") read_log(file.path(), folder / "test", wanted);
    }
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    if (wanted.size() == asked && pending_interrupt() == 0) throw Error("Meson ran no test\n" + result.output);
  }

  // Fills in the executions that the log speaks of, and takes them out of `wanted`.
  void read_log(const fs::path& path, const fs::path& prefix, std::map<size_t, Execution*>& wanted) const {
    std::ifstream log(path);
    for (std::string line; std::getline(log, line);) {
      const Json logged = Json::parse(line, nullptr, false);
      if (!logged.is_object()) continue;
      const std::string shown = logged.value("name", "");
      const Words command = logged.value("command", Json()).is_array() ? logged["command"].get<Words>() : Words{};
      const auto found = std::ranges::find_if(wanted, [&](const auto& candidate) {
        const MesonEntry& entry = entries_[candidate.first];
        if (!shown.ends_with(entry.name) || !is_shown_as(entry, shown)) return false;
        // Tests that share a name and a suite differ in their commands.
        return entry.test.name == entry.name || !std::ranges::search(command, entry.test.command).empty();
      });
      if (found == wanted.end()) continue;
      Execution& execution = *found->second;
      execution = LaunchFolder::collect(announced_files(logged, prefix));
      execution.test = entries_[found->first].test;
      apply_meson_result(execution, logged);
      wanted.erase(found);
    }
  }

  DriverContext context_;
  fs::path build_dir_;
  std::vector<MesonEntry> entries_;
};

}  // namespace

std::unique_ptr<Driver> make_meson_driver(const DriverContext& context) {
  return std::make_unique<MesonDriver>(context);
}

}  // namespace flakecov
