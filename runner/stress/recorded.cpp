#include "runner/stress/recorded.h"

#include <algorithm>

namespace flakecov {

std::map<TestId, RecordedStress> recorded_failures(const Store& store, bool only_unsettled) {
  std::map<TestId, RecordedStress> found;
  for (const StoredRun& stored : store.runs()) {
    if (stored.run.kind != RunKind::stress) continue;
    for (const TestResult& test : store.load(stored).tests) {
      std::optional<Recipe> recipe = decode<Recipe>(test.stress_recipe);
      const ResultSummary summary = summarize(test);
      const RunTally tally{static_cast<int>(summary.passes + summary.failures), static_cast<int>(summary.failures)};
      if (!recipe || recipe->verifies || tally.runs <= 0) continue;
      recipe->verifies = true;
      recipe->runs = tally.runs;  // a budget may have cut it short
      recipe->workers = std::clamp(recipe->workers, 1, most_stress_workers);
      if (tally.failures > 0) {
        found[test.id] = {tally, *recipe};
      } else if (only_unsettled) {
        found.erase(test.id);
      }
    }
  }
  return found;
}

}  // namespace flakecov
