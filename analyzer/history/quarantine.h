// The quarantine file: TOML at the repository's root, so that it is reviewed with the code.
#pragma once

#include "analyzer/model.h"

namespace flakecov {

inline constexpr std::string_view quarantine_file_name = "flakecov-quarantine.toml";

struct QuarantineEntry {
  TestId test;  // with no program, every test of that name
  std::string reason;
  std::string owner;
  std::string expires;  // the last day on which it holds, in UTC: 2024-01-31

  bool has_expired(int64_t now) const;
  std::string describe() const;
};

// The entry for a test, if there is one; one that still holds comes first.
const QuarantineEntry* find_quarantine(const std::vector<QuarantineEntry>& entries, const TestId& test, int64_t now);

// Empty if there is no file. Refuses an entry that lacks a field.
std::vector<QuarantineEntry> read_quarantine(const fs::path& file);

std::vector<QuarantineEntry> parse_quarantine_text(const std::string& text,
                                                   const fs::path& file = quarantine_file_name);

// These keep the other entries and the comments as they are. Adding replaces an entry for the same test.
void add_to_quarantine(const fs::path& file, const QuarantineEntry& entry);
bool remove_from_quarantine(const fs::path& file, const TestId& test);

}  // namespace flakecov
