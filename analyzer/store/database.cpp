#include "analyzer/store/database.h"

#include <sqlite3.h>

#include <cstring>

namespace flakecov {
namespace {

constexpr int longest_wait_ms = 10 * 60 * 1000;

}  // namespace

Database::Database(const fs::path& path) : path_(path), handle_(nullptr, sqlite3_close_v2) {
  sqlite3* handle = nullptr;
  // A write-protected file opens for reading.
  const int code =
      sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(code);
  sqlite3_busy_timeout(handle, longest_wait_ms);
  // A file from a CI cache is data: its schema gets no way to run anything.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(handle, feature, 0, nullptr);
  }
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Error Database::damaged(std::string_view symptom) const {
  return Error("the store " + path_.string() + " is damaged (" + std::string(symptom) +
               "); restore it from a copy, or move it away to start a new history");
}

void Database::check(int code) const {
  const auto failure = [&](const std::string& cause) {
    return Error("cannot use the store " + path_.string() + ": " + cause);
  };
  switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return;
    case SQLITE_READONLY:
      throw failure("it or its folder is read-only; make it writable, or give --store a writable copy");
    case SQLITE_FULL:
      throw failure("the disk is full; free some space. The runs recorded before are intact");
    case SQLITE_BUSY:
      throw failure("another process has held it for ten minutes; end that process and try again");
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      throw failure(std::string(sqlite3_errstr(code)) + " (" + std::strerror(sqlite3_system_errno(handle_.get())) +
                    "); check the folder's permissions and free space");
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
      throw failure(sqlite3_errstr(code));
    default:
      throw damaged(sqlite3_errmsg(handle_.get()));
  }
}

Query::Query(const Database& database, std::string_view sql)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.data(), sql.size(), &statement, nullptr));
  statement_.reset(statement);
}

bool Query::next() {
  const int code = sqlite3_step(statement_.get());
  database_.check(code);
  return code == SQLITE_ROW;
}

int64_t Query::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }
double Query::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Query::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return bytes != nullptr ? std::string(bytes, sqlite3_column_bytes(statement_.get(), column)) : std::string();
}

void Query::reset() { sqlite3_reset(statement_.get()); }

void Query::bind_integer(int position, int64_t value) {
  database_.check(sqlite3_bind_int64(statement_.get(), position, value));
}

void Query::bind(int position, double value) {
  database_.check(sqlite3_bind_double(statement_.get(), position, value));
}

// SQLITE_TRANSIENT is a cast of -1 to a pointer.
// NOLINTBEGIN(performance-no-int-to-ptr)
void Query::bind(int position, std::string_view value) {
  const char* text = value.empty() ? "" : value.data();  // a null pointer would bind NULL
  database_.check(sqlite3_bind_text64(statement_.get(), position, text, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::bind(int position, Bytes value) {
  database_.check(
      sqlite3_bind_blob64(statement_.get(), position, value.data.data(), value.data.size(), SQLITE_TRANSIENT));
}
// NOLINTEND(performance-no-int-to-ptr)

Transaction::Transaction(const Database& database) : database_(database) { database.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace flakecov
