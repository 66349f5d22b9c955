#include "analyzer/store.h"

#include <algorithm>
#include <unordered_set>

#include "analyzer/store/compression.h"
#include "analyzer/store/run_format.h"
#include "analyzer/store/schema.h"
#include "analyzer/verdict.h"
#include "support/hash.h"

namespace flakecov {
namespace {

const std::string run_columns =
    "uid, kind, started, build_seconds, test_seconds, commit_id, branch, dirty, complete, configuration, options, "
    "shard, shard_count, manifest, schedule";
const std::string select_runs = "SELECT id, " + run_columns + " FROM runs ";
// Word for word the condition of the index `bases`.
const std::string where_base = "WHERE kind = 0 AND NOT dirty AND complete AND configuration = ? ";

std::vector<StoredRun> read_runs(Query& rows) {
  std::vector<StoredRun> runs;
  while (rows.next()) {
    runs.push_back({rows.integer(0),
                    {.kind = static_cast<RunKind>(std::clamp<int64_t>(rows.integer(2), 0, 2)),
                     .uid = rows.text(1),
                     .started = rows.integer(3),
                     .build_seconds = rows.real(4),
                     .test_seconds = rows.real(5),
                     .commit = rows.text(6),
                     .branch = rows.text(7),
                     .dirty = rows.integer(8) != 0,
                     .complete = rows.integer(9) != 0,
                     .configuration = rows.text(10),
                     .options = rows.text(11),
                     .shard = static_cast<int>(rows.integer(12)),
                     .shard_count = static_cast<int>(rows.integer(13)),
                     .manifest = rows.text(14),
                     .schedule = rows.text(15)}});
  }
  return runs;
}

// Finds each test's number, and gives the next one to a test that is new.
class TestNumbers {
 public:
  explicit TestNumbers(const Database& database)
      : find_(database, "SELECT id FROM tests WHERE name = ? AND program = ?"),
        add_(database, "INSERT INTO tests VALUES((SELECT coalesce(max(id) + 1, 0) FROM tests), ?, ?)") {}

  uint32_t of(const TestId& test) {
    while (!find_.with(test.name, test.program).next()) add_.with(test.name, test.program).run();
    const auto number = static_cast<uint32_t>(find_.integer(0));
    find_.with();  // ends the read
    return number;
  }

 private:
  Query find_;
  Query add_;
};

std::string signature_key(std::string_view message) { return hash_text(failure_signature(message)); }

bool proves_flake(std::optional<Verdict> verdict) {
  return verdict == Verdict::flaky || verdict == Verdict::flaky_on_retry;
}

void add_proven_flake(const Database& database, uint32_t test, const TestResult& result, int64_t time) {
  Query add(database,
            "INSERT INTO proven_flakes VALUES(?1, ?2, ?3) ON CONFLICT DO UPDATE SET last_seen = max(last_seen, ?3)");
  for (const Attempt* failure : own_failures(result)) add.with(test, signature_key(failure->message), time).run();
}

}  // namespace

struct Store::State {
  Database database;
  std::vector<TestId> tests;  // as far as they have been read; a number never changes its meaning
  std::map<std::string, std::string> unwritten_blobs;

  void write_blobs(const std::set<std::string>& keys) const {
    Query find(database, "SELECT 1 FROM blobs WHERE key = ?");
    Query add(database, "INSERT INTO blobs VALUES(?, ?)");
    for (const std::string& key : keys) {
      const auto blob = unwritten_blobs.find(key);
      if (blob != unwritten_blobs.end() && !find.with(key).next()) add.with(key, Bytes{compress(blob->second)}).run();
    }
  }

  void read_new_tests() {
    Query rows(database, "SELECT id, program, name FROM tests WHERE id >= ? ORDER BY id");
    for (rows.with(tests.size()); rows.next();) {
      if (rows.integer(0) != std::ssize(tests)) throw database.damaged("a test is missing");
      tests.push_back({rows.text(1), rows.text(2)});
    }
  }

  // Empty if there is no such row.
  template <class Key>
  std::optional<std::string> contents(std::string_view sql, const Key& key) const {
    Query row(database, sql);
    if (!row.with(key).next()) return std::nullopt;
    auto contents = decompress(row.text(0));
    if (!contents) throw database.damaged("a record fails its checksum");
    return contents;
  }
};

Store::Store(const fs::path& path) : state_(new State{open_store_file(path)}) {}
Store::Store() : state_(new State{open_store_in_memory()}) {}
Store::~Store() = default;

bool Store::record(const Run& run) {
  const Database& database = state_->database;
  const std::string details = compress(encode_details(run));
  const std::string uid = run.uid.empty() ? random_key(database) : run.uid;

  Transaction transaction(database);
  if (Query(database, "SELECT 1 FROM runs WHERE uid = ?").with(uid).next()) return false;
  TestNumbers test_numbers(database);
  std::vector<uint32_t> numbers;
  for (const TestResult& result : run.tests) {
    numbers.push_back(test_numbers.of(result.id));
    if (proves_flake(result.verdict)) add_proven_flake(database, numbers.back(), result, run.started);
  }

  Query(database, "INSERT INTO runs(" + run_columns + ") VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .with(uid, static_cast<int>(run.kind), run.started, run.build_seconds, run.test_seconds, run.commit, run.branch,
            run.dirty, run.complete, run.configuration, run.options, run.shard, run.shard_count, run.manifest,
            run.schedule)
      .run();
  Query(database, "INSERT INTO results SELECT max(id), ? FROM runs")
      .with(Bytes{compress(encode_results(run, numbers))})
      .run();
  Query(database, "INSERT INTO details SELECT max(id), ? FROM runs").with(Bytes{details}).run();
  const std::set<std::string> blobs = needed_blobs(run);
  state_->write_blobs(blobs);
  transaction.commit();
  for (const std::string& key : blobs) state_->unwritten_blobs.erase(key);
  return true;
}

std::set<std::string> Store::base_commits(const std::string& configuration) const {
  std::set<std::string> commits;
  Query rows(state_->database, "SELECT DISTINCT commit_id FROM runs " + where_base);
  for (rows.with(configuration); rows.next();) commits.insert(rows.text(0));
  return commits;
}

std::optional<Baseline> Store::baseline(const std::string& commit, const std::string& configuration,
                                        const std::string& options) const {
  Query rows(state_->database, select_runs + where_base + "AND commit_id = ? ORDER BY started, id");
  const std::vector<StoredRun> runs = read_runs(rows.with(configuration, commit));
  if (runs.empty()) return std::nullopt;
  const bool options_match = std::ranges::any_of(runs, [&](const StoredRun& it) { return it.run.options == options; });
  const std::string& chosen = options_match ? options : runs.back().run.options;

  Baseline baseline{.commit = commit};
  std::unordered_set<uint32_t> has_passed;
  std::unordered_set<uint32_t> is_blamed;
  for (const StoredRun& stored : runs) {
    if (stored.run.options != chosen) continue;
    baseline.manifest = stored.run.manifest;
    if (!stored.run.schedule.empty()) baseline.schedules.push_back(stored.run.schedule);
    const RunSummary results = summary(stored);
    for (const ResultSummary& result : results.results) {
      BaseResult& entry =
          baseline.tests.try_emplace(state_->tests[result.test], BaseResult{result.outcome, result.verdict})
              .first->second;
      if ((result.outcome != Outcome::passed && !is_failure(result.outcome)) ||
          result.verdict == Verdict::infrastructure)
        continue;
      const bool failed_before = !entry.signatures.empty();
      if (result.failures > 0) entry.signatures.insert(failure_signature(results.messages[result.message]));
      if (result.passes > 0) has_passed.insert(result.test);
      entry.is_steady = !has_passed.contains(result.test) &&
                        (failed_before || result.failures > 1 || result.verdict == Verdict::still_failing);
      if (is_blamed.contains(result.test)) continue;
      std::tie(entry.outcome, entry.verdict) = std::tie(result.outcome, result.verdict);
      // A second failure at one commit is `still-failing` too, though no change may have been blamed for the first.
      if (result.verdict == Verdict::suspect || (result.verdict == Verdict::still_failing && !failed_before))
        is_blamed.insert(result.test);
    }
  }
  return baseline;
}

std::string Store::put_blob(std::string_view contents) {
  std::string key = hash_text(contents);
  state_->unwritten_blobs.try_emplace(key, contents);
  return key;
}

std::optional<std::string> Store::blob(const std::string& key) const {
  auto contents = state_->contents("SELECT data FROM blobs WHERE key = ?", key);
  if (contents && hash_text(*contents) != key) throw state_->database.damaged("a record is not what its key says");
  return contents;
}

std::string Store::salt() const {
  Query row(state_->database, "SELECT value FROM settings WHERE name = 'salt'");
  if (!row.next()) throw state_->database.damaged("it has no salt");
  return row.text(0);
}

bool Store::was_proven_flaky(const TestId& test, const std::string& message) const {
  renew_signatures();
  return Query(state_->database,
               "SELECT 1 FROM tests JOIN proven_flakes ON test = id WHERE name = ? AND program = ? AND signature = ?")
      .with(test.name, test.program, signature_key(message))
      .next();
}

bool Store::was_ever_proven_flaky(const TestId& test) const {
  return Query(state_->database, "SELECT 1 FROM tests JOIN proven_flakes ON test = id WHERE name = ? AND program = ?")
      .with(test.name, test.program)
      .next();
}

// Release 0.1 masked exit statuses and signals in its signatures. The runs still have the messages.
void Store::renew_signatures() const {
  const Database& database = state_->database;
  const auto is_done = [&] { return Query(database, "SELECT 1 FROM settings WHERE name = 'signatures'").next(); };
  if (is_done()) return;
  Transaction transaction(database);
  if (is_done()) return;
  database.execute("DELETE FROM proven_flakes; INSERT INTO settings VALUES('signatures', '2')");
  TestNumbers numbers(database);
  for (const StoredRun& stored : runs()) {
    const auto is_flake = [](const ResultSummary& result) { return proves_flake(result.verdict); };
    if (std::ranges::none_of(summary(stored).results, is_flake)) continue;
    for (const TestResult& result : load(stored, is_flake).tests)
      add_proven_flake(database, numbers.of(result.id), result, stored.run.started);
  }
  transaction.commit();
}

std::vector<Run> Store::runs_of(const std::string& name, int limit) const {
  std::set<uint32_t> numbers;
  Query rows(state_->database, "SELECT id FROM tests WHERE name = ?");
  for (rows.with(name); rows.next();) numbers.insert(rows.integer(0));
  if (numbers.empty()) return {};
  const auto has_name = [&](const ResultSummary& result) { return numbers.contains(result.test); };

  std::vector<Run> found;
  const std::vector<StoredRun> all = runs();
  for (auto stored = all.rbegin(); stored != all.rend() && std::ssize(found) < limit; ++stored) {
    if (std::ranges::any_of(summary(*stored).results, has_name)) found.push_back(load(*stored, has_name));
  }
  return found;
}

std::vector<StoredRun> Store::runs() const {
  Query rows(state_->database, select_runs + "ORDER BY started, id");
  return read_runs(rows);
}

std::vector<TestId> Store::tests() const {
  state_->read_new_tests();
  return state_->tests;
}

RunSummary Store::summary(const StoredRun& run) const {
  const auto bytes = state_->contents("SELECT data FROM results WHERE run = ?", run.id);
  if (!bytes) return {};  // pruned since it was listed
  auto summary = decode_results(*bytes);
  if (!summary) throw state_->database.damaged("a run's results cannot be read");
  for (const ResultSummary& result : summary->results) {
    if (result.test < state_->tests.size()) continue;
    state_->read_new_tests();
    if (result.test >= state_->tests.size()) throw state_->database.damaged("a result belongs to no test");
  }
  return std::move(*summary);
}

Run Store::load(const StoredRun& run, const std::function<bool(const ResultSummary&)>& wanted) const {
  Run whole = run.run;
  const RunSummary results = summary(run);
  const auto bytes = state_->contents("SELECT data FROM details WHERE run = ?", run.id);
  const auto identify = [&](const ResultSummary& result) {
    return !wanted || wanted(result) ? &state_->tests[result.test] : nullptr;
  };
  if (bytes && !decode_details(*bytes, results, identify, whole)) {
    throw state_->database.damaged("a run's details cannot be read");
  }
  return whole;
}

std::vector<GateChange> Store::gate_changes() const {
  std::vector<GateChange> changes;
  Query rows(state_->database,
             "SELECT program, name, time, state, reason FROM gate_changes JOIN tests ON test = id "
             "ORDER BY time, gate_changes.rowid");
  while (rows.next()) changes.push_back({{rows.text(0), rows.text(1)}, rows.integer(2), rows.text(3), rows.text(4)});
  return changes;
}

void Store::record_gate_changes(const std::vector<GateChange>& changes) {
  if (changes.empty()) return;
  Transaction transaction(state_->database);
  TestNumbers numbers(state_->database);
  Query add(state_->database, "INSERT OR IGNORE INTO gate_changes VALUES(?, ?, ?, ?)");
  for (const GateChange& change : changes) {
    add.with(numbers.of(change.test), change.time, change.state, change.reason).run();
  }
  transaction.commit();
}

void Store::remove(const std::vector<StoredRun>& doomed) {
  if (doomed.empty()) return;
  const Database& database = state_->database;
  const auto blobs_of = [&](const StoredRun& stored) {
    return needed_blobs(load(stored, [](const ResultSummary&) { return false; }));
  };
  Transaction transaction(database);
  std::set<std::string> orphans;
  uint32_t known_tests = tests_before_pruning();
  for (const StoredRun& stored : doomed) {
    orphans.merge(blobs_of(stored));
    for (const ResultSummary& result : summary(stored).results) known_tests = std::max(known_tests, result.test + 1);
    for (const char* sql :
         {"DELETE FROM runs WHERE id = ?", "DELETE FROM results WHERE run = ?", "DELETE FROM details WHERE run = ?"}) {
      Query(database, sql).with(stored.id).run();
    }
  }
  for (const StoredRun& kept : runs()) {
    for (const std::string& key : blobs_of(kept)) orphans.erase(key);
  }
  for (const std::string& key : orphans) Query(database, "DELETE FROM blobs WHERE key = ?").with(key).run();
  database.execute("DELETE FROM proven_flakes WHERE NOT EXISTS (SELECT 1 FROM runs WHERE started <= last_seen)");
  Query(database, "REPLACE INTO settings VALUES('tests before pruning', ?)").with(known_tests).run();
  transaction.commit();
  database.execute("VACUUM");
}

uint32_t Store::tests_before_pruning() const {
  Query row(state_->database, "SELECT value FROM settings WHERE name = 'tests before pruning'");
  return row.next() ? row.integer(0) : 0;
}

std::set<std::string> needed_blobs(const Run& run) {
  std::set<std::string> keys(run.blobs.begin(), run.blobs.end());
  keys.insert({run.manifest, run.schedule});
  keys.erase("");
  return keys;
}

}  // namespace flakecov
