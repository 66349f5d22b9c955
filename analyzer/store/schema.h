#pragma once

#include "analyzer/store/database.h"

namespace flakecov {

// Opens a store, and lays out the tables of a new one. Refuses a damaged, foreign or newer file without writing to it.
Database open_store_file(const fs::path& path);
Database open_store_in_memory();

// 32 random hexadecimal digits.
std::string random_key(const Database& database);

}  // namespace flakecov
