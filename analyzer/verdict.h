// The verdict on a test, as a pure function of the evidence. docs/verdicts.md states the rules.
#pragma once

#include "analyzer/model.h"
#include "support/error.h"

namespace flakecov {

enum class AtBase {
  no_base,
  no_result,  // skipped, filtered out or never run there
  absent,     // the base ran everything, and had no such test
  passed,
  flaked,  // it failed there, and was cleared as `flaky`
  failed,
};

AtBase standing_at_base(Outcome outcome, std::optional<Verdict> verdict);

// What is known of one test. Changes and doubts are those of all its failing attempts.
struct Evidence {
  std::vector<Outcome> attempts;
  AtBase at_base = AtBase::no_base;
  std::vector<Change> direct;    // it ran or read these
  std::vector<Change> indirect;  // these could have reached it through another test
  std::string route;             // how, as a phrase that a change can follow: "an earlier test in its process ran"
  std::vector<Doubt> doubts;
  std::string infrastructure;  // why every failing attempt looks like the environment's fault; empty if one does not
  std::string unproven;        // why coverage alone cannot prove a flake; empty if it can
  std::string not_run_reason;
  bool is_held_up = false;  // it did not run because the environment failed another test
};

struct Judgement {
  std::optional<Verdict> verdict;  // none for a plain pass or a skip
  std::string reason;
  std::string remedy;
  std::string doubt_code;
  bool awaits_confirmation = false;  // only a pass on a retry is lacking
};

Judgement judge(const Evidence& evidence);

// Before --allow and the quarantine have their say.
bool blocks(Verdict verdict);

// A message never overrules coverage: these verdicts hold the test to account whatever its failure looked like.
inline bool overrules_symptoms(std::optional<Verdict> verdict) {
  return verdict == Verdict::suspect || verdict == Verdict::still_failing;
}

// Of a run whose tests have been judged, and excused where they may be.
ExitStatus exit_status_of(const Run& run);

}  // namespace flakecov
