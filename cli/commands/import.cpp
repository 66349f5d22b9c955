#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "analyzer/history/calendar.h"
#include "analyzer/history/gate.h"
#include "analyzer/history/junit_import.h"
#include "analyzer/reports/json_text.h"
#include "analyzer/reports/printable.h"
#include "cli/options/common_options.h"
#include "cli/options/history_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "diffcov/repository.h"
#include "support/error.h"

namespace flakecov {
namespace {

class ImportCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Add a run to the history from JUnit XML",
            "One call is one run. It reads the reports of CTest, GoogleTest, Catch2, doctest, Boost.Test, Meson, Bazel "
            "and Surefire, with their retries. The same report for the same commit and time adds nothing. An imported "
            "run counts in metrics, but is never a base.",
            {{"flakecov import --commit 4f2a9c1 --time 2025-03-01T09:30:00Z reports/*.xml", "Add an old CI run"}}};
  }

  void declare(Options& options) override {
    options.add("file", files_, "FILE", "JUnit XML reports").positional().required();
    options.add("commit", revision_, "REV", "The commit that was tested (default: HEAD)").command_line_only();
    const auto set_time = [this](const std::string& text) {
      time_ = parse_time(text);
      if (!time_) throw Error("expected an ISO 8601 time such as 2025-03-01T09:30:00Z, not '" + text + "'");
    };
    options.custom("time", set_time, "ISO8601", "When it ran (default: the report's own time, or else its file's)")
        .command_line_only();
    add_json_option(options, json_);
    add_gate_options(options, settings.gate);
  }

  int run(Terminal& terminal) override {
    const GatePolicy gate = complete_gate_policy(settings.gate, settings.root);
    const Run run = import_junit(files_, commit(terminal), time_);
    Store store = open_store(settings);
    const bool added = store.record(run);
    record_gate_changes(store, gate, std::time(nullptr));

    const std::string which = format_time(run.started) + (run.commit.empty() ? "" : " at " + run.commit.substr(0, 12));
    terminal.line({!added ? "The run of " + which + " is in the history already; nothing was added."
                          : fmt::format("Imported the run of {}: {}, {} failed, {} passed on a retry.", which,
                                        counted(run.tests.size(), "test"),
                                        std::ranges::count_if(run.tests, is_failure, &TestResult::outcome),
                                        std::ranges::count(run.tests, Verdict::flaky_on_retry, &TestResult::verdict))});
    if (!json_.empty()) write_output(json_, json_text(report(run, added)));
    return 0;
  }

  // Old reports may name commits that this clone lacks, and an import needs no repository.
  std::string commit(Terminal& terminal) const {
    std::optional<Repository> repository;
    try {
      repository.emplace(settings.root);
    } catch (const Error&) {
      return revision_;
    }
    if (revision_.empty()) return repository->head();
    if (const auto resolved = repository->try_resolve(revision_)) return *resolved;
    terminal.line(
        {{"note: ", Tone::warning}, "this repository has no commit ", revision_, "; it is recorded as given"});
    return revision_;
  }

  static Json report(const Run& run, bool added) {
    Json tests = Json::array();
    for (const TestResult& test : run.tests) tests.push_back(test_as_json(test));
    return {{"added", added}, {"commit", run.commit}, {"time", format_time(run.started)}, {"tests", tests}};
  }

  std::vector<fs::path> files_;
  std::string revision_;
  std::optional<int64_t> time_;
  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_import_command() { return std::make_unique<ImportCommand>(); }

}  // namespace flakecov
