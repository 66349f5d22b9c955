#include <fmt/chrono.h>

#include <algorithm>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/json_text.h"
#include "cli/options/common_options.h"
#include "cli/places.h"
#include "cli/spelling.h"
#include "cli/subcommand.h"
#include "cli/terminal/summary.h"
#include "support/error.h"

namespace flakecov {
namespace {

constexpr int most_runs_searched = 100;
constexpr size_t most_earlier_runs = 10;

struct Sighting {
  const Run* run;
  const TestResult* test;
};

std::string run_phrase(const Run& run) {
  const std::string kind = run.kind == RunKind::stress ? " (stress)" : run.kind == RunKind::import ? " (imported)" : "";
  return fmt::format("{:%F %R} UTC, {}{}{}{}", fmt::gmtime(run.started),
                     run.commit.empty() ? "no commit" : short_commit(run.commit), run.dirty ? " with edits" : "",
                     run.branch.empty() ? "" : " on " + run.branch, kind);
}

std::string result_phrase(const TestResult& test) {
  return attempts_phrase(test) + (test.verdict ? fmt::format(": {}", name_of(*test.verdict)) : "");
}

void print_reach(Terminal& terminal, const Run& run, const TestResult& test) {
  constexpr size_t most_changes = 100;
  if (run.base.empty()) return;
  terminal.heading(test.changes.empty() ? "It was not seen to reach any change." : "Changes that it reached");
  print_changes(terminal, "  ", test.changes, run.diffs, most_changes, 16);
  if (test.indirect.empty()) return;
  terminal.heading("Changes that could have reached it indirectly");
  print_changes(terminal, "  ", test.indirect, run.diffs, most_changes, 6);
}

void print_attempts(Terminal& terminal, const TestResult& test) {
  constexpr size_t most_attempts = 20;
  if (!test.attempts.empty()) terminal.heading("Attempts");
  for (size_t i = 0; i < test.attempts.size() && i < most_attempts; ++i) {
    const Attempt& attempt = test.attempts[i];
    terminal.line({fmt::format("  {}. {} in {:.3f} s", i + 1, name_of(attempt.outcome), attempt.seconds),
                   attempt.strategy.empty() ? "" : " (" + attempt.strategy + ")",
                   attempt.infrastructure ? ", by the environment's fault" : ""});
    terminal.block("     | ", failure_excerpt(attempt, 40));
  }
  if (test.sanitizer_report.empty()) return;
  terminal.heading("A sanitizer reported");
  terminal.block("  | ", test.sanitizer_report);
}

void print_explanation(Terminal& terminal, const std::vector<Sighting>& history, const Sighting& chosen) {
  const auto& [run, test] = chosen;
  terminal.line({{test->id.name, Tone::strong},
                 test->id.program.empty() ? "" : " in " + test->id.program,
                 ": ",
                 {test->verdict ? name_of(*test->verdict) : name_of(test->outcome), tone_of(*test)},
                 test->blocking  ? ", which blocks"
                 : test->verdict ? ", which does not block"
                                 : ""});
  if (test->verdict) terminal.paragraph("  ", "Why:  " + test->reason + ".");
  for (const std::string& note : test->notes) terminal.paragraph("        ", note);
  terminal.line({"  Run:  ", run_phrase(*run)});
  const std::string at_base = run->base.empty() ? ""
                              : test->at_base   ? fmt::format(" Its result there: {}.", name_of(*test->at_base))
                                                : " It has no stored result there.";
  terminal.line({"  Base: ", base_sentence(run->base, run->base_distance), at_base});
  print_reach(terminal, *run, *test);
  print_attempts(terminal, *test);

  if (history.size() > 1) terminal.heading("Its latest runs");
  for (size_t i = 0; history.size() > 1 && i < history.size() && i < most_earlier_runs; ++i) {
    terminal.line({history[i].run == run ? "> " : "  ",
                   run_phrase(*history[i].run),
                   "  ",
                   {result_phrase(*history[i].test), tone_of(*history[i].test)}});
  }
  if (!test->verdict) return;
  terminal.heading("What to do next");
  terminal.paragraph("  ", test->remedy);
  if (!test->rerun.empty()) terminal.line({"  Rerun: ", test->rerun});
}

// Its last verdict, or its last run if it has had none.
Sighting sighting_to_explain(const std::vector<Sighting>& history) {
  const auto judged = std::ranges::find_if(
      history, [](const Sighting& sighting) { return sighting.run->kind == RunKind::run && sighting.test->verdict; });
  return judged != history.end() ? *judged : history.front();
}

[[noreturn]] void refuse_unknown_test(const Store& store, const std::string& name) {
  Words names;
  Words containing;
  for (const TestId& id : store.tests()) (contains(id.name, name) ? containing : names).push_back(id.name);
  const std::string nearest = nearest_word(name, containing.empty() ? names : containing);
  throw Error("the store has no result for a test named '" + name + "'" +
              (nearest.empty() || nearest == name ? "" : ". Did you mean " + shell_join({nearest}) + "?"));
}

class ExplainCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Show the evidence behind a test's last verdict",
            "It shows the result at the base, each change that the test reached with its diff, every attempt, the "
            "latest runs, and what to do next. It builds and runs nothing.",
            {{"flakecov explain Cart.AppliesDiscount", "Explain one case"}}};
  }

  void declare(Options& options) override {
    options.add("test", name_, "TEST", "The test's name, as the summary shows it").positional().required();
    add_json_option(options, json_);
  }

  int run(Terminal& terminal) override {
    if (!fs::exists(settings.store)) {
      throw Error("there is no store at " + settings.store.string() + ". Use `flakecov run` first, or pass --store");
    }
    const Store store(settings.store);
    const std::vector<Run> runs = store.runs_of(name_, most_runs_searched);
    const auto histories = histories_in(runs);
    if (histories.empty()) refuse_unknown_test(store, name_);
    Json tests = Json::array();
    for (const auto& [id, history] : histories) {
      const Sighting chosen = sighting_to_explain(history);
      if (!tests.empty()) terminal.line();
      if (chosen.run != history.front().run) {
        terminal.line({"Its latest run: ", result_phrase(*history.front().test), ". This is its last verdict."});
      }
      print_explanation(terminal, history, chosen);
      tests.push_back(test_as_json(*chosen.test));
      tests.back().update(
          {{"commit", chosen.run->commit}, {"base", text_or_null(chosen.run->base)}, {"started", chosen.run->started}});
    }
    write_output(json_, json_text({{"tests", tests}}));
    return 0;
  }

  // A runner's test that only wraps a case of the same name is left out, unless it has a verdict of its own.
  static std::map<TestId, std::vector<Sighting>> histories_in(const std::vector<Run>& runs) {
    std::map<TestId, std::vector<Sighting>> histories;
    for (const Run& run : runs) {
      for (const TestResult& test : run.tests) {
        if (!test.holds_cases || test.verdict || run.tests.size() == 1) histories[test.id].push_back({&run, &test});
      }
    }
    return histories;
  }

  std::string name_;
  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace flakecov
