// The store is one SQLite file with a rollback journal, so that it is whole and alone once it is closed and a CI cache
// can carry it. A run is three rows however many tests it has (see run_format.h): a row per result would take several
// times the space, and its index would make recording slower as the history grows.

#include "analyzer/store/schema.h"

#include <array>
#include <fstream>

#include "analyzer/store/compression.h"

namespace flakecov {
namespace {

constexpr uint32_t store_application_id = 0x464c4b43;  // "FLKC"
constexpr uint32_t store_version = 1;

constexpr const char* store_tables = R"(
CREATE TABLE settings(name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tests(id INTEGER PRIMARY KEY, name TEXT NOT NULL, program TEXT NOT NULL, UNIQUE(name, program));
CREATE TABLE runs(
  id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, kind INTEGER NOT NULL, started INTEGER NOT NULL,
  build_seconds REAL, test_seconds REAL, commit_id TEXT NOT NULL, branch TEXT NOT NULL, dirty INTEGER NOT NULL,
  complete INTEGER NOT NULL, configuration TEXT NOT NULL, options TEXT NOT NULL, shard INTEGER NOT NULL,
  shard_count INTEGER NOT NULL, manifest TEXT NOT NULL, schedule TEXT NOT NULL);
CREATE INDEX runs_by_time ON runs(started);
CREATE INDEX bases ON runs(configuration, commit_id) WHERE kind = 0 AND NOT dirty AND complete;
CREATE TABLE results(run INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE details(run INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE blobs(key TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE proven_flakes(
  test INTEGER, signature TEXT, last_seen INTEGER NOT NULL, PRIMARY KEY(test, signature)) WITHOUT ROWID;
CREATE TABLE gate_changes(
  test INTEGER NOT NULL, time INTEGER NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL,
  UNIQUE(test, time, state, reason));
)";

// Reads the header itself, since SQLite may write to a file merely by opening it (to play back a journal).
void refuse_foreign_file(const fs::path& path) {
  std::array<char, 100> header{};
  std::ifstream stream(path, std::ios::binary);
  if (stream.read(header.data(), header.size()).gcount() == 0) return;
  const auto number_at = [&](size_t offset) {
    uint32_t number = 0;
    for (size_t at = offset; at < offset + 4; ++at) number = number << 8 | static_cast<unsigned char>(header[at]);
    return number;
  };
  if (std::string_view(header.data(), 15) != "SQLite format 3" || number_at(68) != store_application_id) {
    throw Error(path.string() + " is not a flakecov store, or is damaged; move it away, or give --store another path");
  }
  if (number_at(60) > store_version) {
    throw Error("the store " + path.string() + " was written by a newer flakecov (format " +
                std::to_string(number_at(60)) + "); upgrade flakecov, or give --store another path");
  }
}

int64_t single_number(const Database& database, std::string_view sql) {
  Query query(database, sql);
  return query.next() ? query.integer(0) : 0;
}

bool has_no_tables(const Database& database) {
  return single_number(database, "SELECT count(*) FROM sqlite_schema") == 0;
}

void create_tables(const Database& database) {
  Transaction transaction(database);
  if (!has_no_tables(database)) return;  // another process was first
  database.execute("PRAGMA application_id = " + std::to_string(store_application_id) +
                   "; PRAGMA user_version = " + std::to_string(store_version) + ";" + store_tables);
  Query(database, "INSERT INTO settings VALUES('salt', ?), ('signatures', '2')").with(random_key(database)).run();
  transaction.commit();
}

// A small store is checked whole. In a large one that would make every command cost as much as the history is long,
// so its damage is found by the checksum of whichever record is read.
void refuse_damaged_file(const Database& database) {
  constexpr int64_t checked_whole = 2 << 20;
  if (single_number(database, "PRAGMA user_version") != store_version) throw database.damaged("it has no version");
  if (single_number(database, "PRAGMA page_count") * single_number(database, "PRAGMA page_size") > checked_whole) {
    return;
  }
  Query check(database, "PRAGMA integrity_check(1)");
  if (!check.next() || check.text(0) != "ok") throw database.damaged("it fails SQLite's integrity check");
  Query records(database,
                "SELECT data FROM results UNION ALL SELECT data FROM details UNION ALL SELECT data FROM blobs");
  while (records.next()) {
    if (!decompress(records.text(0))) throw database.damaged("a record fails its checksum");
  }
}

}  // namespace

Database open_store_file(const fs::path& path) {
  std::error_code failure;
  if (fs::exists(path, failure) && !fs::is_regular_file(path, failure)) {
    throw Error("the store " + path.string() + " is not a file; give --store a file's path");
  }
  refuse_foreign_file(path);
  fs::create_directories(fs::absolute(path).parent_path(), failure);
  Database database(fs::absolute(path));  // or SQLite would give ":memory:" and "file:" a meaning
  if (has_no_tables(database)) create_tables(database);
  refuse_damaged_file(database);
  return database;
}

Database open_store_in_memory() {
  Database database(":memory:");
  create_tables(database);
  return database;
}

std::string random_key(const Database& database) {
  Query query(database, "SELECT lower(hex(randomblob(16)))");
  query.next();
  return query.text(0);
}

}  // namespace flakecov
