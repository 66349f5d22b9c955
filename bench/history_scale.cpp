// How the history scales: fills a store with generated runs, and measures its size, recording, `flakecov stats` and
// `flakecov dashboard`, at a tenth of the runs and at all of them.
//
//   history_scale [TESTS [RUNS]]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "analyzer/history/calendar.h"
#include "analyzer/store.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/process.h"

namespace flakecov {
namespace {

// One test in 20 flakes in 2% of its runs. Each commit has five changes, which one test in ten runs.
class HistoryGenerator {
 public:
  HistoryGenerator(int tests, int runs) : usual_seconds_(tests), step_(89 * seconds_per_day / runs) {
    for (double& seconds : usual_seconds_) seconds = std::lognormal_distribution(-4.0, 2.0)(random_);
  }

  Run next() {
    Run run{.started = time_ += step_, .commit = hash_text(std::to_string(time_)), .configuration = "gcc 12"};
    const std::string file = fmt::format("src/part_{}.cpp", random_() % 500);
    run.diffs = {{file, "@@ -1,0 +1,40 @@\n"}};
    for (int line = 1; line <= 40; ++line) {
      run.diffs[0].patch += fmt::format("+  total += weigh(item, {});\n", random_());
      if (line % 8 == 0) run.changes.push_back({file, line, "statement", "it was edited"});
    }
    for (size_t test = 0; test < usual_seconds_.size(); ++test) run.tests.push_back(result_of(test, run.changes));
    return run;
  }

  int64_t passes = 0;

 private:
  TestResult result_of(size_t test, const std::vector<Change>& changes) {
    const double seconds = usual_seconds_[test] * std::uniform_real_distribution(0.7, 1.3)(random_);
    TestResult result{
        .id = {fmt::format("tests/program_{}", test / 200), fmt::format("Suite{}.Case{}", test / 20, test)},
        .outcome = Outcome::passed,
        .attempts = {{Outcome::passed, seconds}},
        .at_base = Outcome::passed};
    if (random_() % 10 == 0) std::ranges::sample(changes, std::back_inserter(result.changes), 2, random_);
    if (test % 20 != 0 || random_() % 50 != 0) {
      ++passes;
      return result;
    }
    Attempt failure{Outcome::failed, seconds, "", fmt::format("no reply after {} ms", random_() % 1000)};
    for (int line = 0; line < 20; ++line) failure.output += fmt::format("waiting for request {}\n", random_());
    result.attempts.insert(result.attempts.begin(), failure);
    result.verdict = Verdict::flaky_on_retry;
    result.reason = "It failed, then passed on a retry.";
    return result;
  }

  std::mt19937 random_{1};
  std::vector<double> usual_seconds_;
  int64_t step_;
  int64_t time_ = std::time(nullptr) - 89 * seconds_per_day;
};

constexpr int repeats = 5;

std::string median_and_range(std::vector<double> values) {
  std::ranges::sort(values);
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", values[values.size() / 2], values.front(), values.back());
}

// Opening the store counts too.
double milliseconds_to_record(const fs::path& path, const Run& run) {
  const std::clock_t start = std::clock();
  Store(path).record(run);
  return 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC;
}

// A new store must also add the tests' names, so a store of one run is the harder one to match.
void measure_recording(const fs::path& full, const Run& run) {
  std::vector<double> in_empty, in_small, in_full;
  const TemporaryFolder folder;
  fs::copy_file(full, folder.path() / "full.db");
  for (int round = 0; round < 3 * repeats; ++round) {
    fs::remove(folder.path() / "new.db");
    in_empty.push_back(milliseconds_to_record(folder.path() / "new.db", run));
    in_small.push_back(milliseconds_to_record(folder.path() / "new.db", run));
    in_full.push_back(milliseconds_to_record(folder.path() / "full.db", run));
  }
  fmt::print("  recording, CPU ms: {} here, {} in an empty store, {} in a store of one run\n",
             median_and_range(in_full), median_and_range(in_empty), median_and_range(in_small));
}

// Through GNU time, since a child of this process would count our memory as its own.
void measure_command(const fs::path& store, const Words& arguments) {
  Words words = {"time", "-f", "%U %S %M", FLAKECOV_PROGRAM, "--store", store};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<double> seconds;
  double kibibytes = 0;
  for (int round = 0; round < repeats; ++round) {
    const ProcessResult done = run_process({words, store.parent_path()});
    if (!done.ok()) throw Error(shell_join(words) + " failed: " + done.output);
    const Words usage = split(split(done.output, '\n').back(), ' ');
    seconds.push_back(std::stod(usage.at(0)) + std::stod(usage.at(1)));
    kibibytes = std::max(kibibytes, std::stod(usage.at(2)));
  }
  fmt::print("  {}, CPU s: {}, {:.0f} MB\n", arguments[0], median_and_range(seconds), kibibytes * 1024 / 1e6);
}

void measure_history(int tests, int runs) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "history.db";
  HistoryGenerator generator(tests, runs);
  for (int count = 0; count < runs; ++count) Store(path).record(generator.next());
  const double bytes = fs::file_size(path);
  fmt::print("{} tests by {} runs\n  store: {:.1f} MB, {:.1f} bytes per passing result\n", tests, runs, bytes / 1e6,
             bytes / generator.passes);
  measure_recording(path, generator.next());
  measure_command(path, {"stats", "--window", "90", "--json", "stats.json"});
  measure_command(path, {"dashboard", "--out", "site"});
}

}  // namespace
}  // namespace flakecov

int main(int count, char** words) try {
  const int tests = count > 1 ? std::stoi(words[1]) : 10'000;
  const int runs = count > 2 ? std::stoi(words[2]) : 1'000;
  flakecov::measure_history(tests, std::max(1, runs / 10));
  flakecov::measure_history(tests, std::max(1, runs));
} catch (const std::exception& error) {
  std::fprintf(stderr, "history_scale: %s\n", error.what());
  return 2;
}
