#include "runner/stress/stress.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/reports/printable.h"
#include "runner/new_run.h"
#include "runner/stress/reproduce.h"
#include "runner/stress/survey.h"
#include "support/error.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

// Such a program reserves terabytes, and so cannot start under a limit on memory.
bool has_shadow_memory(const fs::path& program) {
  const std::string bytes = try_read_file(program).value_or("");
  return std::ranges::any_of(Words{"__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "__hwasan_init"},
                             [&](const std::string& symbol) { return contains(bytes, symbol); });
}

class StressRun {
 public:
  StressRun(const Settings& settings, const StressOptions& options, const BuiltProject& project, Progress& progress)
      : settings_(settings), options_(options), progress_(progress), repeater_(settings, options, project, progress) {
    report_.threshold = options.threshold;
    // Stress judges no change, so it keeps neither the diffs nor the notes, which are about the base.
    report_.run = new_run(settings, project);
    report_.run.kind = RunKind::stress;
    report_.run.started = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  }

  StressReport run(Workspace& workspace, const BuiltProject& project, const Store& store) {
    const Moment start = StressClock::now();
    const Moment end = options_.budget_seconds > 0 ? seconds_from_now(options_.budget_seconds) : Moment::max();
    repeater_.end_at(end);
    progress_.stage("Finding the tests");
    Survey survey = survey_tests(settings_, options_, project, store, repeater_.suite(), workspace);
    report_.tests = std::move(survey.unrunnable);
    const bool lacks_test = std::ranges::any_of(
        report_.tests, [](const StressResult& test) { return test.sample.outcome == Outcome::not_run; });

    size_t targets = 0;
    for (const Subject& subject : survey.subjects) targets += subject.targets.size();
    if (targets > 0) progress_.stage("Stressing " + counted(targets, "test"));
    // Quick tests go first, so that the slow ones get the time that those leave.
    std::ranges::sort(survey.subjects, {}, &Subject::seconds);
    size_t left = survey.subjects.size();
    for (Subject& subject : survey.subjects) stress(subject, end_of_share(end, static_cast<double>(left--)));

    std::ranges::sort(report_.tests, [](const StressResult& a, const StressResult& b) {
      return std::pair(b.tally.rate(), a.id) < std::pair(a.tally.rate(), b.id);
    });
    report_.run.complete = pending_interrupt() == 0;
    report_.run.test_seconds = seconds_since(start);
    if (was_cut_short_ && report_.run.complete) note("Some tests got fewer runs than were asked for.");
    const bool blocks = std::ranges::any_of(report_.tests, &StressResult::blocking);
    report_.exit_status = static_cast<int>(blocks       ? ExitStatus::blocked
                                           : lacks_test ? ExitStatus::usage
                                                        : ExitStatus::ok);
    return std::move(report_);
  }

 private:
  void note(const std::string& text) {
    if (std::ranges::count(report_.run.notes, text) == 0) report_.run.notes.push_back(text);
  }

  std::vector<Condition> conditions_for(const Subject& subject) {
    const auto [place, is_new] = conditions_.try_emplace(subject.recipe);
    if (is_new) place->second = conditions_of(subject.recipe, settings_.build_dir / "locales", report_.run.notes);
    std::vector<Condition> conditions = place->second;
    if (std::ranges::any_of(conditions, &Condition::limits_memory) && has_shadow_memory(subject.program)) {
      std::erase_if(conditions, [](const Condition& condition) { return condition.limits_memory; });
      note("Memory was not limited for programs with a sanitizer, which cannot start under such a limit.");
    }
    if (subject.recipe.runs < std::ssize(conditions)) {
      note(fmt::format("There are {} conditions and fewer runs, so some were not tried.", conditions.size()));
    }
    return conditions;
  }

  bool passes_without_runner(const Subject& subject) {
    constexpr int tries = 5;
    bool passed = false;
    const auto take = [&](const Launch&, const Execution& execution) {
      passed = execution.outcome == Outcome::passed;
      return !passed && execution.outcome != Outcome::timed_out;
    };
    repeater_.repeat(subject, {}, {.count = tries, .choose = [] { return Launch(); }, .take = take});
    return passed;
  }

  void stress(Subject& subject, Moment end) {
    if (subject.doubts_directness) subject.is_direct = passes_without_runner(subject);
    const std::vector<Condition> conditions = conditions_for(subject);
    const Moment start = StressClock::now();
    Measurement measurement(repeater_, subject, conditions, progress_);
    const std::vector<Measured> all = measurement.run(end);
    report_.executions += measurement.executions();
    report_.repeat_seconds += seconds_since(start);

    auto failing = std::ranges::count_if(all, [](const Measured& measured) { return measured.total.failures > 0; });
    for (const Measured& measured : all) {
      StressResult& result = report_.tests.emplace_back(result_of(subject, conditions, measured));
      FoundCause diagnosis{.trigger = {.launch = launch_alone(subject, measured.target)}};
      if (measured.total.failures > 0) {
        progress_.status("Looking for the cause: " + measured.target.id.name);
        diagnosis =
            diagnose(repeater_, subject, conditions, measured, end_of_share(end, static_cast<double>(failing--)));
        result.evidence = diagnosis.evidence;
      }
      result.cause = diagnosis.cause;
      result.polluter = diagnosis.polluter;
      result.extra_runs = diagnosis.runs;
      const bool timed_out = result.sample.outcome == Outcome::timed_out;
      const auto command = [&](bool may_hold_values) {
        return mask_secrets(
            reproducing_command(repeater_.suite(), subject, diagnosis.trigger, timed_out, may_hold_values),
            subject.test.environment);
      };
      result.reproduce = command(true);
      if (measured.total.failures > 0) result.reproduce_to_store = command(false);
    }
  }

  StressResult result_of(const Subject& subject, const std::vector<Condition>& conditions, const Measured& measured) {
    const RunTally& tally = measured.total;
    StressResult result{.id = measured.target.id,
                        .tally = tally,
                        .before = measured.target.before,
                        .sample = measured.first_failure,
                        .blocking = tally.rate() > options_.threshold,
                        .recipe = encode(subject.recipe)};
    for (size_t at = 0; at < conditions.size(); ++at)
      result.by_condition.emplace_back(conditions[at].name, measured.tallies[at]);
    if (tally.runs > 0) result.sample.seconds = measured.seconds / tally.runs;
    if (tally.runs > 0 && tally.failures == 0) result.sample.outcome = Outcome::passed;
    if (tally.runs == 0) result.evidence = repeater_.must_stop() ? "the time ran out" : "its program never reached it";
    const bool is_asked_for = !subject.has_cases() || !measured.target.program.empty();
    was_cut_short_ = was_cut_short_ || (is_asked_for && tally.runs < subject.recipe.runs);
    return result;
  }

  const Settings& settings_;
  const StressOptions& options_;
  Progress& progress_;
  Repeater repeater_;
  std::map<Recipe, std::vector<Condition>> conditions_;
  StressReport report_;
  bool was_cut_short_ = false;
};

}  // namespace

StressReport stress_project(const Settings& settings, const StressOptions& options, Workspace& workspace, Store& store,
                            Progress& progress) {
  const BuiltProject project = workspace.build();
  if (options.changed && project.base.empty()) {
    Words lines{"--changed needs a base. Record one with `flakecov run` on a clean commit, or pass --base REV"};
    append(lines, project.notes);
    throw Error(join(lines, "\n"));
  }
  StressReport report = StressRun(settings, options, project, progress).run(workspace, project, store);
  store.record(stress_as_run(report));
  return report;
}

}  // namespace flakecov
