#include "analyzer/history/junit_import.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "analyzer/history/junit_file.h"
#include "analyzer/test_limit.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace flakecov {
namespace {

// Bazel leaves a target's last attempt in test.xml, and the earlier ones in test_attempts/attempt_N.xml.
bool is_earlier_attempt(const fs::path& file) { return file.parent_path().filename() == "test_attempts"; }

std::string bazel_target(const fs::path& file) {
  const std::string folder = (is_earlier_attempt(file) ? file.parent_path() : file).parent_path().string();
  constexpr std::string_view logs = "testlogs/";
  const size_t start = folder.rfind(logs);
  if (start == std::string::npos) return "";
  const fs::path target = folder.substr(start + logs.size());
  const bool is_repeat = contains(target.filename().string(), "_of_");  // run_1_of_3, shard_2_of_4
  return is_repeat ? target.parent_path() : target;
}

std::vector<fs::path> in_order_of_attempts(const std::vector<fs::path>& files) {
  std::set<fs::path> seen;
  std::vector<fs::path> earlier, last;
  for (const fs::path& file : files) {
    if (seen.insert(real_path(file)).second) (is_earlier_attempt(file) ? earlier : last).push_back(file);
  }
  std::ranges::sort(earlier, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  earlier.insert(earlier.end(), last.begin(), last.end());
  return earlier;
}

timespec modification_time(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return status.st_mtim;
}

TestResult imported_result(TestId id, std::vector<Attempt> attempts) {
  // A shard may list the cases of other shards as skipped.
  const auto was_skipped = [](const Attempt& attempt) { return attempt.outcome == Outcome::skipped; };
  if (std::ranges::all_of(attempts, was_skipped)) {
    attempts.resize(1);
  } else {
    std::erase_if(attempts, was_skipped);
  }
  TestResult result{.id = std::move(id), .outcome = attempts.back().outcome, .attempts = std::move(attempts)};
  const bool ever_failed = std::ranges::any_of(result.attempts, is_failure, &Attempt::outcome);
  if (ever_failed && result.outcome == Outcome::passed) {
    result.verdict = Verdict::flaky_on_retry;
    result.reason = "it failed, then passed on a retry";
  }
  return result;
}

std::string import_uid(const Run& run, const std::string& exact_time) {
  Json facts = {run.commit, exact_time};
  for (const TestResult& result : run.tests) {
    std::string test = result.id.program + '\n' + result.id.name;
    for (const Attempt& attempt : result.attempts) {
      test += '\n' + std::string(name_of(attempt.outcome)) + std::to_string(attempt.seconds) + attempt.message;
    }
    facts.push_back(std::move(test));
  }
  return hash_text(encode(facts));
}

}  // namespace

Run import_junit(const std::vector<fs::path>& files, const std::string& commit, std::optional<int64_t> time) {
  // A case that occurs again, from the same origin, was tried again.
  std::map<std::string, std::map<std::string, std::vector<Attempt>>> by_name_and_origin;
  std::optional<int64_t> reported;
  size_t count = 0;
  for (const fs::path& path : in_order_of_attempts(files)) {
    JunitFile file = read_junit_file(path);
    count += file.cases.size();
    check_test_count(count);
    if (file.started && (!reported || file.started < reported)) reported = file.started;
    const std::string target = bazel_target(fs::absolute(path));
    for (JunitCase& test : file.cases) {
      std::vector<Attempt>& attempts = by_name_and_origin[test.name][target.empty() ? test.origin : target];
      std::ranges::move(test.attempts, std::back_inserter(attempts));
    }
  }
  if (count == 0) throw Error("no tests found: the reports hold no <testcase>");

  if (!time) time = reported;
  const timespec started = time ? timespec{*time, 0} : modification_time(files.front());
  Run run{.kind = RunKind::import, .started = started.tv_sec, .commit = commit};
  for (auto& [name, origins] : by_name_and_origin) {
    for (auto& [origin, attempts] : origins) {
      for (const Attempt& attempt : attempts) run.test_seconds += attempt.seconds;
      run.tests.push_back(imported_result({origins.size() > 1 ? origin : "", name}, std::move(attempts)));
    }
  }
  run.uid = import_uid(run, std::to_string(started.tv_sec) + "." + std::to_string(started.tv_nsec));
  return run;
}

}  // namespace flakecov
