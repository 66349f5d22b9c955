// The site is one fixed page that draws itself from data. A page opened from disk may not fetch(), so each data file is
// a script that hands its JSON to `receive`. No text of the user's is ever written into HTML, or into a file's name.

#include "analyzer/dashboard/dashboard.h"

#include <algorithm>
#include <array>

#include "analyzer/dashboard/run_page.h"
#include "analyzer/history/calendar.h"
#include "analyzer/history/stats_report.h"
#include "analyzer/rate_interval.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr int trend_weeks = 13;
constexpr size_t strip_runs = 400;
constexpr size_t tests_per_file = 200;
constexpr size_t stress_results_kept = 10;

struct WeekCounts {
  int results = 0;
  int flakes = 0;
  int failures = 0;

  void count(Showing showing) {
    results += is_counted(showing) ? 1 : 0;
    flakes += is_flake(showing) ? 1 : 0;
    failures += showing == Showing::broken ? 1 : 0;
  }
};

void to_json(Json& json, const WeekCounts& week) { json = {week.results, week.flakes, week.failures}; }

struct TestPage {
  std::string strip;  // a Showing for each of the latest runs
  std::array<WeekCounts, trend_weeks> weeks;
  std::vector<Json> stress;
};

struct SuiteWeek {
  int runs = 0;
  int flaky_runs = 0;
  int failing_runs = 0;
  double retry_seconds = 0;
};

void to_json(Json& json, const SuiteWeek& week) {
  json = {{"runs", week.runs},
          {"flaky_runs", week.flaky_runs},
          {"failing_runs", week.failing_runs},
          {"retry_seconds", week.retry_seconds}};
}

class SiteWriter {
 public:
  SiteWriter(const Store& store, const DashboardSettings& settings, fs::path folder)
      : timeline_(store), settings_(settings), folder_(std::move(folder)), pages_(timeline_.tests().size()) {}

  void write() {
    const size_t strip_start = timeline_.runs().size() - std::min(strip_runs, timeline_.runs().size());
    for (TestPage& page : pages_)
      page.strip.assign(timeline_.runs().size() - strip_start, static_cast<char>(Showing::none));
    Json index = {{"project", settings_.project},    {"time", settings_.now},
                  {"window", settings_.window_days}, {"tests_per_file", tests_per_file},
                  {"strip_start", strip_start},      {"runs", Json::array()},
                  {"tests", Json::array()}};
    for (const StoredRun& stored : timeline_.runs()) {
      const RunSummary summary = timeline_.read(stored);
      const size_t position = index["runs"].size();
      if (stored.run.kind == RunKind::stress) {
        add_stress_results(stored);
      } else {
        add_to_trends(stored.run, summary);
        if (position >= strip_start) add_to_strips(summary, position - strip_start);
      }
      index["runs"].push_back(listing_of(stored, summary));
      write_data("run-" + std::to_string(stored.id), run_page_json(timeline_, stored));
    }
    write_test_pages();
    for (const TestId& test : timeline_.tests()) index["tests"].push_back(Json::array({test.name, test.program}));
    index["weeks"] = weeks_;
    for (const int days : {7, 30, 90}) write_window(days);
    write_data("index", index);
    remove_stale_data();
  }

 private:
  void write_data(const std::string& name, const Json& data) {
    write_file(folder_ / "data" / (name + ".js"),
               "receive(\"" + name + "\", " + data.dump(-1, ' ', true, Json::error_handler_t::replace) + ");\n");
    written_.insert(name);
  }

  // The pages of runs that have been pruned.
  void remove_stale_data() const {
    for (const fs::path& file : fs::directory_iterator(folder_ / "data")) {
      const bool is_stale = file.extension() == ".js" && !written_.contains(file.stem());
      if (is_stale && try_read_file(file).value_or("").starts_with("receive(\"")) fs::remove(file);
    }
  }

  // Weeks end now, so that the last one is whole.
  void add_to_trends(const Run& run, const RunSummary& summary) {
    const int64_t age = std::max<int64_t>(0, settings_.now - run.started) / (7 * seconds_per_day);
    if (age >= trend_weeks) return;
    const size_t week = trend_weeks - 1 - age;
    WeekCounts total;
    for (const ResultSummary& result : summary.results) {
      total.count(showing_of(result));
      pages_[result.test].weeks[week].count(showing_of(result));
      weeks_[week].retry_seconds += result.retry_seconds;
    }
    ++weeks_[week].runs;
    weeks_[week].flaky_runs += total.flakes > 0 ? 1 : 0;
    weeks_[week].failing_runs += total.failures > 0 ? 1 : 0;
  }

  void add_to_strips(const RunSummary& summary, size_t position) {
    for (const ResultSummary& result : summary.results) {
      pages_[result.test].strip[position] = static_cast<char>(showing_of(result));
    }
  }

  void add_stress_results(const StoredRun& stored) {
    std::vector<ResultSummary> summaries;
    const Run run = timeline_.store().load(stored, [&](const ResultSummary& result) {
      summaries.push_back(result);
      return true;
    });
    for (size_t index = 0; index < run.tests.size(); ++index) {
      const ResultSummary& summary = summaries[index];
      const uint32_t runs = summary.passes + summary.failures;
      const RateInterval interval = rate_interval(summary.failures, runs);
      std::vector<Json>& results = pages_[summary.test].stress;
      if (results.size() == stress_results_kept) results.erase(results.begin());
      results.push_back({{"run", stored.id},
                         {"runs", runs},
                         {"failures", summary.failures},
                         {"low", interval.low},
                         {"high", interval.high},
                         {"cause", run.tests[index].reason},
                         {"reproduce", run.tests[index].rerun}});
    }
  }

  static Json listing_of(const StoredRun& stored, const RunSummary& summary) {
    std::array<int, 128> counts{};
    int blocking = 0;
    for (const ResultSummary& result : summary.results) {
      if (result.holds_cases && !result.verdict) continue;
      ++counts[static_cast<size_t>(showing_of(result))];
      blocking += result.blocking ? 1 : 0;
    }
    Json showings = Json::object();
    for (size_t letter = 0; letter < counts.size(); ++letter) {
      if (counts[letter] > 0) showings[std::string(1, static_cast<char>(letter))] = counts[letter];
    }
    const Run& run = stored.run;
    return {{"id", stored.id},
            {"time", run.started},
            {"kind", run.kind == RunKind::run      ? "run"
                     : run.kind == RunKind::stress ? "stress"
                                                   : "import"},
            {"commit", run.commit},
            {"branch", run.branch},
            {"dirty", run.dirty},
            {"complete", run.complete},
            {"configuration", run.configuration},
            {"shard", {run.shard, run.shard_count}},
            {"seconds", run.test_seconds},
            {"blocking", blocking},
            {"showings", showings}};
  }

  void write_test_pages() {
    for (size_t first = 0; first < pages_.size(); first += tests_per_file) {
      Json tests = Json::array();
      for (size_t number = first; number < std::min(first + tests_per_file, pages_.size()); ++number) {
        const TestPage& page = pages_[number];
        tests.push_back({{"strip", page.strip}, {"weeks", page.weeks}, {"stress", page.stress}});
      }
      write_data("tests-" + std::to_string(first / tests_per_file), tests);
    }
  }

  // Most tests have nothing to tell but their count of runs.
  void write_window(int days) {
    const Stats stats = compute_stats(timeline_, settings_.gate, settings_.alerts, days, settings_.now);
    Json window = suite_json(stats);
    Json& tests = window["tests"] = Json::array();
    for (const TestMetrics& test : stats.tests) {
      const bool is_quiet = !test.priority && test.state == GateState::gating && test.would_be == GateState::gating &&
                            test.infrastructure == 0 && !test.quarantine && test.gate_changes.empty();
      Json fields = is_quiet ? Json{{"runs", test.runs}, {"flake_rate_high", rate_interval(0, test.runs).high}}
                             : metrics_json(test);
      fields["number"] = test.number;
      tests.push_back(std::move(fields));
    }
    write_data("window-" + std::to_string(days), window);
  }

  const Timeline timeline_;
  const DashboardSettings& settings_;
  fs::path folder_;
  std::vector<TestPage> pages_;
  std::array<SuiteWeek, trend_weeks> weeks_;
  std::set<std::string> written_;
};

}  // namespace

void write_dashboard(const Store& store, const DashboardSettings& settings, const fs::path& folder) {
  const auto existing = try_read_file(folder / "index.html");
  if (existing && !contains(*existing, R"(<meta name="generator" content="flakecov">)")) {
    throw Error((folder / "index.html").string() + " is not a flakecov dashboard; give --out a folder of its own");
  }
  SiteWriter(store, settings, folder).write();
  for (const fs::path& file : fs::directory_iterator(installed_data("dashboard"))) {
    write_file(folder / (file.extension() == ".html" ? "" : "assets") / file.filename(), read_file(file));
  }
}

}  // namespace flakecov
