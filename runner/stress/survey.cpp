#include "runner/stress/survey.h"

#include <algorithm>
#include <regex>

#include "runner/judge/attribution.h"
#include "runner/judge/rounds.h"
#include "runner/judge/shards.h"
#include "runner/judge/unseen_accesses.h"
#include "runner/stress/edited_tests.h"
#include "runner/stress/recorded.h"
#include "runner/stress/start_method.h"
#include "support/error.h"

namespace flakecov {
namespace {

class Surveyor {
 public:
  Surveyor(const Settings& settings, const StressOptions& options, const BuiltProject& project, const Store& store,
           Suite& suite)
      : settings_(settings),
        options_(options),
        project_(project),
        suite_(suite),
        repository_(settings.root),
        filter_(options.filter.value_or("")),
        fingerprints_(settings, project.build_dir),
        base_(project, store, fingerprints_),
        observer_(settings, project, fingerprints_, base_, store, repository_) {
    if (options.recipe.verifies) recorded_ = recorded_failures(store, !options.filter);
  }

  Survey survey(Workspace& workspace) {
    if (options_.recipe.verifies && recorded_.empty()) {
      throw Error("--verify found no failure of an earlier `flakecov stress` in " + settings_.store.string());
    }
    std::vector<Trial> trials = run_round(suite_, project_, base_, candidates(), {});
    add_unseen_accesses(trials, workspace.after_tests(files_written_by(trials)));
    const std::vector<Observation>& observations = observer_.observe(std::move(trials));
    if (pending_interrupt() != 0) throw Error("interrupted");
    gather(observations);
    std::vector<const Observation*> picked = matching_tests();
    if (picked.empty()) {
      throw Error(options_.filter ? "no test matches --filter " + shell_join({*options_.filter}) +
                                        (options_.recipe.verifies ? " and has a recorded failure under stress" : "")
                                  : "no tests were found");
    }
    // Before picking by change, which may depend on a run and so differ between shards.
    picked = of_this_shard(picked);
    if (options_.changed) {
      const EditedTests edited(repository_, project_, observer_, observations);
      std::erase_if(picked, [&](const Observation* test) {
        const bool is_affected = options_.affected && observer_.catalog().has_strong_change(test->direct);
        return !is_affected && !edited.is_new_or_edited(*test);
      });
    }
    return arrange(picked);
  }

 private:
  struct Found {
    const Observation* whole = nullptr;
    std::vector<const Observation*> cases;
  };

  bool is_wanted(const std::string& name) const {
    const auto is_recorded = [&](const auto& entry) { return entry.first.name == name; };
    return std::regex_search(name, filter_) && (recorded_.empty() || std::ranges::any_of(recorded_, is_recorded));
  }

  // A program runs whole, to time the cases that may be taken along, unless none will be.
  std::optional<Selection> part_to_survey(const SuiteTest& test) {
    Selection whole{.test = test.name};
    if (is_wanted(test.name)) return whole;
    if (is_discovered_case(test)) {
      const auto selects_it = [&](const std::string& word) {
        return word.starts_with("--gtest_filter=") && is_wanted(word.substr(word.find('=') + 1));
      };
      return std::ranges::any_of(test.command, selects_it) ? std::optional(whole) : std::nullopt;
    }
    Selection wanted = suite_.list_cases(test).value_or(Selection());
    std::erase_if(wanted.cases, [&](const std::string& name) { return !is_wanted(name); });
    if (wanted.cases.empty()) return std::nullopt;
    return options_.recipe.isolate && !options_.recipe.verifies && !is_judged_whole(test) ? wanted : whole;
  }

  // What a script or make runs is known only afterwards, so those run if no other test fits.
  std::vector<Selection> candidates() {
    std::vector<Selection> fitting;
    std::vector<Selection> opaque;
    for (const SuiteTest& test : suite_.list()) {
      if (const std::optional<Selection> part = part_to_survey(test)) {
        fitting.push_back(*part);
      } else if (module_run_by(test, project_) == nullptr) {
        opaque.push_back({.test = test.name});
      }
    }
    return fitting.empty() ? opaque : fitting;
  }

  // After a crash, the cases that were left over come in a further execution.
  void gather(const std::vector<Observation>& observations) {
    std::map<std::pair<std::string, TestId>, size_t> places;
    for (const Observation& test : observations) {
      Found& found = found_[test.runner_test()];
      if (test.id.program.empty()) {
        if (found.whole == nullptr) found.whole = &test;
      } else if (test.process != nullptr && !is_judged_whole(test.trial->execution.test)) {
        const auto [place, is_new] = places.try_emplace({test.runner_test(), test.id}, found.cases.size());
        if (is_new) found.cases.push_back(&test);
        if (!took_part(found.cases[place->second]->outcome)) found.cases[place->second] = &test;
      }
    }
    std::erase_if(found_, [](const auto& entry) { return entry.second.whole == nullptr; });
    // A command that turned out to run Automake's tests is repeated through those.
    if (!settings_.test_command.empty() && found_.size() > 1) found_.erase(suite_.list().front().name);
  }

  // The runner's name for a test stands for all of its cases, unless the filter picks some of them.
  std::vector<const Observation*> matching_tests() const {
    std::vector<const Observation*> picked;
    for (const auto& [name, found] : found_) {
      const size_t before = picked.size();
      std::ranges::copy_if(found.cases, std::back_inserter(picked),
                           [&](const Observation* test) { return is_wanted(test->id.name); });
      if ((picked.size() > before && !recorded_.contains(found.whole->id)) || !is_wanted(name)) continue;
      picked.resize(before);
      picked.insert(picked.end(), found.cases.begin(), found.cases.end());
      if (found.cases.empty()) picked.push_back(found.whole);
    }
    return picked;
  }

  std::vector<const Observation*> of_this_shard(const std::vector<const Observation*>& tests) const {
    if (settings_.shard_count == 1) return tests;
    std::vector<const Observation*> ours;
    std::ranges::copy_if(tests, std::back_inserter(ours), [&](const Observation* test) {
      return Shard{settings_.shard, settings_.shard_count}.holds(test->runner_test() + " " + test->id.name);
    });
    return ours;
  }

  static Target target_of(const Observation& test) {
    if (test.test_case == nullptr) return {test.id, "", test.trial->execution.seconds};
    return {test.id, test.process->program, test.test_case->seconds};
  }

  Subject describe(const Found& found, const Recipe& recipe) const {
    const Trial& trial = *found.whole->trial;
    Subject subject = subject_of(trial.execution, settings_, project_, options_.timeout_seconds);
    subject.environment = suite_.environment_of(subject.test);
    subject.recipe = recipe;
    if (found.cases.size() > 1 || !trial.selection.cases.empty()) subject.framework = framework_of(subject.program);
    return subject;
  }

  const RecordedStress* record_of(const Observation& test) const {
    auto found = recorded_.find(test.id);
    if (found == recorded_.end()) found = recorded_.find({"", test.runner_test()});
    return found != recorded_.end() ? &found->second : nullptr;
  }

  Survey arrange(const std::vector<const Observation*>& picked) const {
    Survey survey;
    std::map<std::tuple<std::string, Recipe, std::string>, size_t> places;
    for (const Observation* test : picked) {
      const RecordedStress* record = record_of(*test);
      if (options_.recipe.verifies && record == nullptr) continue;
      const Execution& execution = test->trial->execution;
      if (test->outcome == Outcome::skipped || !took_part(execution.outcome)) {
        const std::string why = test->outcome == Outcome::skipped ? "it was skipped" : execution.detail;
        survey.unrunnable.push_back({.id = test->id, .sample = {.outcome = test->outcome}, .evidence = why});
        continue;
      }
      const Recipe& recipe = record != nullptr ? record->recipe : options_.recipe;
      const Found& found = found_.at(test->runner_test());
      const bool is_apart = recipe.isolate && test->process != nullptr && test->process->is_root;
      const auto [place, is_new] =
          places.try_emplace({test->runner_test(), recipe, is_apart ? test->id.name : ""}, survey.subjects.size());
      if (is_new) survey.subjects.push_back(describe(found, recipe));
      Target& target = survey.subjects[place->second].targets.emplace_back(target_of(*test));
      if (recorded_.contains(test->id)) target.before = record->tally;
    }
    for (Subject& subject : survey.subjects) add_companions(subject);
    return survey;
  }

  void add_companions(Subject& subject) const {
    if (const auto whole = recorded_.find({"", subject.test.name}); whole != recorded_.end()) {
      subject.whole_before = whole->second.tally;
    }
    if (subject.framework.empty()) return;
    std::set<TestId> targets;
    for (const Target& target : subject.targets) targets.insert(target.id);
    for (const Observation* test : found_.at(subject.test.name).cases) {
      if (!targets.contains(test->id) && test->outcome != Outcome::skipped)
        subject.companions.push_back(target_of(*test));
    }
  }

  const Settings& settings_;
  const StressOptions& options_;
  const BuiltProject& project_;
  Suite& suite_;
  Repository repository_;
  std::regex filter_;
  const Fingerprints fingerprints_;
  const BaseView base_;
  Observer observer_;
  std::map<TestId, RecordedStress> recorded_;
  std::map<std::string, Found> found_;  // by the runner's name
};

}  // namespace

Survey survey_tests(const Settings& settings, const StressOptions& options, const BuiltProject& project,
                    const Store& store, Suite& suite, Workspace& workspace) {
  return Surveyor(settings, options, project, store, suite).survey(workspace);
}

}  // namespace flakecov
