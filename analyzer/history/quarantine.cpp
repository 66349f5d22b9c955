#include "analyzer/history/quarantine.h"

#include <fmt/core.h>

#include <sstream>

#include "analyzer/history/calendar.h"
#include "analyzer/toml_file.h"
#include "support/text.h"

namespace flakecov {
namespace {

TomlFile quarantine_toml(const fs::path& file) { return {file, 1024}; }

struct PlacedEntry {
  QuarantineEntry entry;
  size_t first_line = 0;
  size_t last_line = 0;
};

Error quarantine_error(const fs::path& file, const toml::source_region& where, std::string_view problem) {
  return error_at(file, where.begin.line, problem);
}

std::string expiry_of(const toml::node& value, const fs::path& file) {
  std::ostringstream text;
  if (const auto date = value.value<toml::date>()) text << *date;
  if (const auto quoted = value.value<std::string>()) text << *quoted;
  const auto day = parse_time(text.str() + "T00Z");
  if (!day) throw quarantine_error(file, value.source(), "`expires` must be a date such as 2030-01-31");
  return format_date(*day);
}

PlacedEntry read_quarantine_entry(const toml::table& table, const fs::path& file) {
  PlacedEntry placed{.first_line = table.source().begin.line};
  QuarantineEntry& entry = placed.entry;
  const std::map<std::string_view, std::string*> texts = {
      {"test", &entry.test.name}, {"program", &entry.test.program}, {"reason", &entry.reason}, {"owner", &entry.owner}};
  for (const auto& [key, value] : table) {
    placed.last_line = std::max<size_t>(placed.last_line, value.source().end.line);
    if (key == "expires") {
      entry.expires = expiry_of(value, file);
    } else if (texts.contains(key.str()) && value.is_string()) {
      *texts.at(key.str()) = value.as_string()->get();
    } else {
      throw quarantine_error(file, value.source(),
                             fmt::format("`{}` is not one of the texts test, program, reason and owner", key.str()));
    }
  }
  if (entry.test.name.empty() || trim(entry.reason).empty() || trim(entry.owner).empty() || entry.expires.empty()) {
    throw quarantine_error(file, table.source(), "an entry needs `test`, `reason`, `owner` and `expires`");
  }
  return placed;
}

std::vector<PlacedEntry> parse_quarantine(const std::string& text, const fs::path& file) {
  std::vector<PlacedEntry> entries;
  const toml::table document = quarantine_toml(file).parse(text);
  for (const auto& [key, value] : document) {
    if (key != "quarantine" || !value.is_array_of_tables() || value.as_array()->front().as_table()->is_inline()) {
      throw quarantine_error(file, value.source(), "each entry must start with a line [[quarantine]]");
    }
    for (const toml::node& table : *value.as_array()) entries.push_back(read_quarantine_entry(*table.as_table(), file));
  }
  return entries;
}

std::string without_entries_for(const TestId& test, const std::string& text, const fs::path& file) {
  std::vector<PlacedEntry> doomed = parse_quarantine(text, file);
  std::erase_if(doomed, [&](const PlacedEntry& placed) { return placed.entry.test != test; });
  std::istringstream lines(text);
  std::string kept;
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const auto holds_line = [&](const PlacedEntry& placed) {
      const size_t blank_after = trim(line).empty() ? 1 : 0;
      return number >= placed.first_line && number <= placed.last_line + blank_after;
    };
    if (std::ranges::none_of(doomed, holds_line)) kept += line + '\n';
  }
  return kept;
}

std::string toml_text(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace

bool QuarantineEntry::has_expired(int64_t now) const { return format_date(now) > expires; }

std::string QuarantineEntry::describe() const { return fmt::format("{} (owner {}, until {})", reason, owner, expires); }

const QuarantineEntry* find_quarantine(const std::vector<QuarantineEntry>& entries, const TestId& test, int64_t now) {
  const QuarantineEntry* found = nullptr;
  for (const QuarantineEntry& entry : entries) {
    if (entry.test.name != test.name || (!entry.test.program.empty() && entry.test.program != test.program)) continue;
    if (found == nullptr || found->has_expired(now)) found = &entry;
  }
  return found;
}

std::vector<QuarantineEntry> parse_quarantine_text(const std::string& text, const fs::path& file) {
  std::vector<QuarantineEntry> entries;
  for (const PlacedEntry& placed : parse_quarantine(text, file)) entries.push_back(placed.entry);
  return entries;
}

std::vector<QuarantineEntry> read_quarantine(const fs::path& file) {
  return fs::exists(file) ? parse_quarantine_text(quarantine_toml(file).read(), file) : std::vector<QuarantineEntry>{};
}

void add_to_quarantine(const fs::path& file, const QuarantineEntry& entry) {
  std::string text = fs::exists(file) ? without_entries_for(entry.test, quarantine_toml(file).read(), file)
                                      : "# These tests run and are recorded, but cannot block until they expire.\n";
  std::string addition = text.ends_with("\n\n") || text.ends_with("\n\r\n") ? "" : "\n";
  addition += "[[quarantine]]\ntest = " + toml_text(entry.test.name) + "\n";
  if (!entry.test.program.empty()) addition += "program = " + toml_text(entry.test.program) + "\n";
  addition += fmt::format("reason = {}\nowner = {}\nexpires = {}\n", toml_text(entry.reason), toml_text(entry.owner),
                          entry.expires);
  text += contains(text, "\r\n") ? replace_all(addition, "\n", "\r\n") : addition;
  // Never leave a file that the next run would refuse.
  if (parse_quarantine(text, file).back().entry.test != entry.test) {
    throw Error("cannot quarantine a test whose name is not UTF-8");
  }
  write_file(file, text);
}

bool remove_from_quarantine(const fs::path& file, const TestId& test) {
  const auto is_listed = [&](const QuarantineEntry& entry) { return entry.test == test; };
  if (std::ranges::none_of(read_quarantine(file), is_listed)) return false;
  write_file(file, without_entries_for(test, quarantine_toml(file).read(), file));
  return true;
}

}  // namespace flakecov
