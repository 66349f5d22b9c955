#include "runner/judge/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/judge/test_output.h"

namespace flakecov {
namespace {

enum class Gravity { skip, pass, no_run, explained_failure, own_failure };

Gravity gravity(const Observation* observation) {
  if (is_failure(observation->outcome))
    return observation->is_explained ? Gravity::explained_failure : Gravity::own_failure;
  if (observation->outcome == Outcome::not_run) return Gravity::no_run;
  return observation->outcome == Outcome::passed ? Gravity::pass : Gravity::skip;
}

Observations worst_of(Observations group) {
  const Gravity worst = gravity(*std::ranges::max_element(group, {}, gravity));
  std::erase_if(group, [&](const Observation* observation) { return gravity(observation) != worst; });
  return group;
}

// A case that one process never reached, and that a second process of the same runner's test then ran.
void drop_those_made_up_for(Observations& group) {
  if (group.size() == 1 || group.front()->id.program.empty()) return;
  std::set<std::string> ran;
  for (const Observation* observation : group) {
    if (observation->outcome != Outcome::not_run) ran.insert(observation->runner_test());
  }
  std::erase_if(group, [&](const Observation* observation) {
    return observation->outcome == Outcome::not_run && ran.contains(observation->runner_test());
  });
}

bool covers_sources(const Observations& group, const TestRecord& record) {
  return std::ranges::all_of(record.sources, [&](const Observation* source) {
    return std::ranges::find(group, source->runner_test(), &Observation::runner_test) != group.end();
  });
}

// Whether this round is the test's first real attempt, though it has had one.
bool supersedes_attempts(const Observations& group, const TestRecord& record) {
  if (record.attempts.empty()) return false;
  if (record.outcome() == Outcome::not_run) return record.id.program.empty() || covers_sources(group, record);
  if (!record.is_explained) return false;
  // A leak at exit, say, comes to light only once the case that crashed gets through.
  const Observation* worst = worst_of(group).front();
  return gravity(worst) == Gravity::own_failure ||
         (worst->outcome == Outcome::passed && worst->trial->selection.cases.empty());
}

void add_evidence(TestRecord& record, const Observation& observation) {
  record.direct.add(observation.direct);
  if (record.indirect.empty()) record.route = observation.route;
  record.indirect.add(observation.indirect);
}

std::string message_of(const Observation& observation) {
  const Execution& execution = observation.trial->execution;
  if (observation.outcome == Outcome::not_run && observation.id != TestId{"", execution.test.name}) {
    return fmt::format("`{}`, which holds it, stopped first{}", execution.test.name,
                       execution.detail.empty() ? "" : " (" + execution.detail + ")");
  }
  if (observation.test_case != nullptr && !observation.test_case->message.empty())
    return observation.test_case->message;
  std::string message = execution.detail.empty() ? std::string(name_of(observation.outcome)) : execution.detail;
  const std::string_view last = observation.holds_cases || observation.test_case ? "" : last_line(execution.output);
  if (!last.empty() && last.size() <= 1000 && !contains(message, last)) message += fmt::format(": {}", last);
  return message;
}

}  // namespace

const TestRecord* Ledger::find(const TestId& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

void Ledger::enter(const std::vector<Observation>& observations, const std::set<TestId>& retried,
                   std::string_view strategy) {
  std::unordered_map<TestRecord*, Observations> groups;
  for (const Observation& observation : observations) {
    TestRecord*& record = by_id_[observation.id];
    if (record == nullptr) record = &records_.emplace_back(TestRecord{.id = observation.id});
    groups[record].push_back(&observation);
  }
  std::vector<TestRecord*> failed_now;
  for (auto& [record, group] : groups) {
    drop_those_made_up_for(group);
    if (supersedes_attempts(group, *record)) record->attempts.clear();
    const size_t attempts = record->attempts.size();
    if (attempts == 0) {
      enter_first_attempt(*record, group);
    } else if (retried.contains(record->id) && record->is_failing()) {
      enter_retry(*record, group, strategy);
    } else {
      enter_bystander(*record, group);
    }
    if (record->attempts.size() == attempts) continue;
    if (record->is_failing()) failed_now.push_back(record);
    if (!record->is_explained)
      record->unproven = confirmation_.reason_for(record->id, record->attempts, record->sources);
  }
  if (!failed_now.empty()) blame_the_environment(failed_now);
}

void Ledger::enter_first_attempt(TestRecord& record, const Observations& group) {
  record = {.id = record.id, .sources = worst_of(group)};
  record.holds_cases = std::ranges::any_of(group, &Observation::holds_cases);
  record.is_explained = record.sources.front()->is_explained;
  record.may_hide_later_failure = confirmation_.may_hide_later_failure(record.sources);
  for (const Observation* source : record.sources) {
    add_evidence(record, *source);
    if (!confirmation_.reason_for_all().empty()) record.direct.add(source->meetings);
    if (is_failure(source->outcome)) record.rivals.merge(confirmation_.suspected_rivals(*source));
    if (record.indirect.empty()) record.route = "the order of tests changed:";
    record.indirect.add(source->reordered);
    if (!source->expected_failures.empty()) {
      record.notes.push_back("The runner calls it passed, so these failing cases do not count: " +
                             join(source->expected_failures, ", "));
    }
  }
  add_attempt(record, record.sources, "");
  if (!record.id.program.empty()) return;
  // A test of the runner's is as long as all of its processes.
  record.attempts.back().seconds = 0;
  for (const Observation* part : group) record.attempts.back().seconds += part->trial->execution.seconds;
}

void Ledger::enter_retry(TestRecord& record, Observations group, std::string_view strategy) {
  for (const Observation* observation : group) add_evidence(record, *observation);
  // We asked for several goes in one process, and any of them may pass.
  std::set<const Trial*> passed_in;
  for (const Observation* observation : group) {
    if (observation->outcome == Outcome::passed && observation->trial->selection.repeats > 1) {
      passed_in.insert(observation->trial);
    }
  }
  std::erase_if(group,
                [&](const Observation* it) { return it->outcome != Outcome::passed && passed_in.contains(it->trial); });
  const Observations worst = worst_of(group);
  const Outcome outcome = worst.front()->outcome;
  // A pass without the cases that came before would launder a regression in one of them.
  const bool kept_order =
      std::ranges::none_of(worst, [](const Observation* it) { return it->test_case && it->trial->is_continuation; });
  const std::string_view leftover = outcome == Outcome::passed ? leftover_behind(worst) : "";
  const std::string rival = outcome == Outcome::passed ? failed_rival(record, *worst.front()) : "";
  if (!leftover.empty() || !rival.empty()) {
    const std::string note =
        "It passed on a retry, which clears nothing: " +
        (leftover.empty() ? fmt::format("the test {}, which it collides with, failed instead.", rival)
                          : fmt::format("it used {}, which an earlier attempt or a later test had altered.",
                                        observer_.flow().display_path(leftover)));
    if (std::ranges::count(record.notes, note) == 0) record.notes.push_back(note);
    record.passed_on_leftovers |= !leftover.empty();
  } else if (is_failure(outcome) || (outcome == Outcome::passed && kept_order && covers_sources(worst, record))) {
    add_attempt(record, worst, strategy);
  } else {
    record.notes.emplace_back("A retry did not get as far as this test.");
  }
}

std::string_view Ledger::leftover_behind(const Observations& passes) const {
  const auto& nodes = observer_.history().nodes();
  for (const Observation* pass : passes) {
    // A server outside the tests has not been restarted, and keeps what the first attempt did to it.
    OutsideServers& servers = observer_.outside_servers();
    const std::string_view address = servers.address_used(pass->number);
    if (!address.empty() && observer_.catalog().has_strong_change(servers.running())) return address;
    std::set<size_t> involved = observer_.upstream(pass->number);
    involved.insert(pass->number);
    for (const size_t number : involved) {
      const bool matters = number == pass->number || (nodes[number].round == nodes[pass->number].round &&
                                                      !observer_.flow().carried(number).empty());
      if (const std::string_view path = matters ? leftovers_.used_by(number) : ""; !path.empty()) return path;
    }
  }
  return {};
}

std::string Ledger::failed_rival(const TestRecord& record, const Observation& pass) const {
  const auto& nodes = observer_.history().nodes();
  const auto failed = std::ranges::find_if(nodes, [&](const PathHistory::Node& node) {
    return node.round == nodes[pass.number].round && record.rivals.contains(node.name()) && node.trial != pass.trial &&
           is_failure(node.trial->execution.outcome);
  });
  return failed == nodes.end() ? "" : failed->name();
}

void Ledger::enter_bystander(TestRecord& record, const Observations& group) {
  const Observations worst = worst_of(group);
  const Outcome outcome = worst.front()->outcome;
  if (record.is_failing() && is_failure(outcome)) {
    for (const Observation* observation : worst) add_evidence(record, *observation);
  }
  const bool disagrees = record.is_failing()
                             ? outcome == Outcome::passed
                             : record.outcome() == Outcome::passed && gravity(worst.front()) == Gravity::own_failure;
  const std::string note = fmt::format("It {} when it ran again for the retry of another test.", name_of(outcome));
  if (disagrees && std::ranges::find(record.notes, note) == record.notes.end()) record.notes.push_back(note);
}

void Ledger::add_attempt(TestRecord& record, const Observations& worst, std::string_view strategy) {
  const Observation& seen = *worst.front();
  const Execution& execution = seen.trial->execution;
  Attempt& attempt = record.attempts.emplace_back(Attempt{.outcome = seen.outcome, .strategy = std::string(strategy)});
  attempt.seconds = seen.test_case != nullptr ? seen.test_case->seconds
                    : seen.id.program.empty() ? execution.seconds
                                              : 0;
  if (seen.outcome == Outcome::passed || seen.outcome == Outcome::skipped) return;
  attempt.message = fit_to_store(message_of(seen), execution.test);
  if (!record.is_failing()) return;

  const auto own_output = seen.test_case ? output_of_case(execution.output, seen.id.name) : std::nullopt;
  const std::string_view output = own_output.value_or(execution.output);
  attempt.output = fit_to_store(output, execution.test);
  if (record.sanitizer_report.empty()) record.sanitizer_report = fit_to_store(sanitizer_report(output), execution.test);
  // Where the output of many cases runs together, a passing one may have printed the message that we look for.
  const bool output_is_its_own = !seen.test_case || own_output || seen.process->cases.size() == 1;
  const std::string symptom =
      signs_.find(fmt::format("{}\n{}", attempt.message, output_is_its_own ? output : ""), execution, seen.outcome);
  if (symptom.empty()) return;
  attempt.infrastructure = true;
  record.infrastructure = symptom;
}

void Ledger::blame_the_environment(const std::vector<TestRecord*>& failed_now) {
  const auto is_unreached = [&](const TestRecord& record) {
    const AtBase standing = observer_.base().standing(record.id);
    return record.direct.empty() && record.indirect.empty() && !record.holds_cases &&
           (standing == AtBase::passed || standing == AtBase::flaked) &&
           (record.outcome() == Outcome::passed || record.is_failing());
  };
  size_t unreached = 0;
  size_t failed = 0;
  for (const TestRecord& record : records_) {
    if (!is_unreached(record)) continue;
    ++unreached;
    failed += record.is_failing() ? 1 : 0;
  }
  const std::string illness = signs_.check_health();
  const bool is_mass_failure = signs_.is_mass_failure(failed, unreached);
  for (TestRecord* record : failed_now) {
    if (record->attempts.back().infrastructure || (illness.empty() && !(is_mass_failure && is_unreached(*record))))
      continue;
    record->attempts.back().infrastructure = true;
    record->infrastructure =
        illness.empty() ? fmt::format("{} of the {} tests that no change reached failed", failed, unreached) : illness;
  }
}

Evidence Ledger::evidence(const TestRecord& record, size_t limit) const {
  const Catalog& catalog = observer_.catalog();
  Evidence evidence{.at_base = observer_.base().standing(record.id),
                    .direct = catalog.changes(record.direct, limit),
                    .indirect = catalog.changes(record.indirect, limit),
                    .route = record.route,
                    .infrastructure = record.infrastructure,
                    .unproven = record.unproven,
                    .not_run_reason = record.attempts.back().message};
  for (const Attempt& attempt : record.attempts) {
    evidence.attempts.push_back(attempt.outcome);
    if (is_failure(attempt.outcome) && !attempt.infrastructure) evidence.infrastructure.clear();
  }
  // What looks like the environment's fault may be that of a changed setting.
  if (!confirmation_.reason_for_all().empty() && !record.unproven.empty()) evidence.infrastructure.clear();
  Reach all = record.direct;
  all.add(record.indirect);
  evidence.doubts = catalog.doubts(all);
  return evidence;
}

std::optional<Verdict> Ledger::verdict(const TestRecord& record) const {
  return record.is_explained ? std::nullopt : judge(evidence(record, 1)).verdict;
}

}  // namespace flakecov
