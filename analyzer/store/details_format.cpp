#include <map>

#include "analyzer/store/run_format.h"
#include "analyzer/store/varint.h"

namespace flakecov {

// A field that is added to the model is stored once it is listed here. Older records read as its default.
FLAKECOV_RECORD(Attempt, outcome, seconds, strategy, message, output, infrastructure)
FLAKECOV_RECORD(FileDiff, file, patch)
FLAKECOV_RECORD(TestResult, reason, remedy, doubt_code, attempts, rerun, sanitizer_report, notes, further_passes,
                further_failures, stress_recipe)
FLAKECOV_RECORD(Run, base, base_distance, blobs, changes, untested_changes, diffs, newly_skipped, vanished, notes)

namespace {

// Whether the result's summary, its changes and its outcome at the base say it all.
bool is_plain_result(const TestResult& result) {
  if (result.verdict || is_failure(result.outcome) || result.attempts.size() != 1) return false;
  const Attempt& only = result.attempts.front();
  return only.outcome == result.outcome && only.strategy.empty() && only.message.empty() && only.output.empty() &&
         !only.infrastructure && result.reason.empty() && result.remedy.empty() && result.doubt_code.empty() &&
         result.sanitizer_report.empty() && result.notes.empty();
}

// Tests of one program mostly run the same changes, so each change and each set of them is kept once.
class ChangeSetWriter {
 public:
  uint32_t number_of(const std::vector<Change>& changes) {
    if (changes.empty()) return 0;
    std::string set;
    int64_t previous = 0;
    for (const Change& change : changes) {
      const auto [entry, is_new] = change_numbers_.try_emplace(change, changes_.size());
      if (is_new) changes_.push_back(change);
      put_step(set, entry->second - previous);
      previous = entry->second;
    }
    const auto [entry, is_new] = set_numbers_.try_emplace(set, set_numbers_.size() + 1);
    if (is_new) put_text(sets_, set);
    return entry->second;
  }

  const std::vector<Change>& changes() const { return changes_; }
  const std::string& sets() const { return sets_; }

 private:
  std::map<Change, uint32_t> change_numbers_;
  std::map<std::string, uint32_t> set_numbers_;
  std::vector<Change> changes_;
  std::string sets_;
};

class ChangeSetReader {
 public:
  ChangeSetReader(std::vector<Change> changes, std::string_view sets) : changes_(std::move(changes)) {
    for (NumberReader reader(sets); !reader.at_end() && !reader.failed();) sets_.push_back(reader.text());
  }

  // Throws std::out_of_range for a number that was never written.
  std::vector<Change> set(uint64_t number) const {
    std::vector<Change> changes;
    uint32_t change = 0;
    for (NumberReader reader(sets_.at(number)); !reader.at_end();)
      changes.push_back(changes_.at(change += reader.step()));
    return changes;
  }

 private:
  std::vector<Change> changes_;
  std::vector<std::string_view> sets_ = {""};
};

}  // namespace

// Four texts: the run, the distinct changes, their sets, and for each result its two sets, its outcome at the base and
// the rest of it. Each result is CBOR of its own, so that reading one test does not parse the others.
std::string encode_details(const Run& run) {
  ChangeSetWriter sets;
  std::string results;
  for (const TestResult& result : run.tests) {
    put_number(results, sets.number_of(result.changes));
    put_number(results, sets.number_of(result.indirect));
    put_number(results, result.at_base ? static_cast<uint64_t>(*result.at_base) + 1 : 0);
    put_text(results, is_plain_result(result) ? "" : encode(result));
  }
  std::string bytes;
  put_text(bytes, encode(run));
  put_text(bytes, encode(sets.changes()));
  put_text(bytes, sets.sets());
  put_text(bytes, results);
  return bytes;
}

bool decode_details(std::string_view bytes, const RunSummary& summary,
                    const std::function<const TestId*(const ResultSummary&)>& identify, Run& run) try {
  NumberReader reader(bytes);
  decode_cbor(reader.text()).get_to(run);
  auto changes = decode_cbor(reader.text()).get<std::vector<Change>>();
  const ChangeSetReader sets(std::move(changes), reader.text());
  NumberReader results(reader.text());
  for (const ResultSummary& brief : summary.results) {
    const uint64_t direct = results.number();
    const uint64_t indirect = results.number();
    const uint64_t at_base = results.number();
    const std::string_view rest = results.text();
    if (at_base > static_cast<uint64_t>(Outcome::not_run) + 1) return false;
    const TestId* id = identify(brief);
    if (id == nullptr) continue;
    TestResult& result = run.tests.emplace_back(TestResult{.id = *id,
                                                           .outcome = brief.outcome,
                                                           .verdict = brief.verdict,
                                                           .blocking = brief.blocking,
                                                           .changes = sets.set(direct),
                                                           .indirect = sets.set(indirect),
                                                           .holds_cases = brief.holds_cases});
    if (at_base != 0) result.at_base = static_cast<Outcome>(at_base - 1);
    if (rest.empty()) {
      result.attempts = {{.outcome = brief.outcome, .seconds = brief.seconds}};
    } else {
      decode_cbor(rest).get_to(result);
    }
    for (const Attempt& attempt : result.attempts) {
      if (attempt.outcome < Outcome::passed || attempt.outcome > Outcome::not_run) return false;
    }
  }
  return !reader.failed() && !results.failed();
} catch (const Json::exception&) {
  return false;
} catch (const std::out_of_range&) {
  return false;
}

}  // namespace flakecov
