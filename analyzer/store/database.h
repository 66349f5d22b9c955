// The little of SQLite that the store needs. Every failure is an Error that names the file and the remedy.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/error.h"
#include "support/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace flakecov {

// Marks a parameter as a BLOB. Other strings are TEXT, which SQLite keeps byte for byte, valid UTF-8 or not.
struct Bytes {
  std::string_view data;
};

class Database {
 public:
  explicit Database(const fs::path& path);

  const fs::path& path() const { return path_; }

  // Runs statements that take no parameters.
  void execute(const std::string& sql) const;

  Error damaged(std::string_view symptom) const;

 private:
  friend class Query;
  friend class Transaction;

  void check(int code) const;

  fs::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Query {
 public:
  Query(const Database& database, std::string_view sql);

  // Starts afresh with these parameters.
  template <class... Values>
  Query& with(const Values&... values) {
    reset();
    int position = 0;
    (bind(++position, values), ...);
    return *this;
  }

  // Steps to the next row, if there is one.
  bool next();
  void run() { next(); }

  int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;

 private:
  void reset();
  void bind(int position, std::integral auto value) { bind_integer(position, static_cast<int64_t>(value)); }
  void bind(int position, double value);
  void bind(int position, std::string_view value);
  void bind(int position, Bytes value);
  void bind_integer(int position, int64_t value);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// Waits for other writers, and rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(const Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  const Database& database_;
};

}  // namespace flakecov
