#include "cli/options/settings_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/toml_file.h"
#include "cli/spelling.h"

namespace flakecov {
namespace {

constexpr size_t largest_settings_kib = 64;

// The value as it would be typed on the command line. Empty if its type does not fit.
std::optional<std::string> typed_text(const toml::node& value, const Option& option) {
  const bool numeric = option.type == ValueType::integer || option.type == ValueType::number;
  // An option with a syntax of its own may take a bare number too, as in `threshold = 0.01`.
  const bool takes_numbers = numeric || (option.type == ValueType::text && !option.is_list);
  if (value.is_boolean() && option.type == ValueType::flag) return fmt::format("{}", value.as_boolean()->get());
  if (value.is_integer() && takes_numbers) return std::to_string(value.as_integer()->get());
  if (value.is_floating_point() && takes_numbers) return fmt::format("{}", value.as_floating_point()->get());
  if (value.is_string() && !numeric && option.type != ValueType::flag) return value.as_string()->get();
  return std::nullopt;
}

std::string expected_type(const Option& option) {
  const std::string one = option.type == ValueType::flag      ? "true or false"
                          : option.type == ValueType::integer ? "a whole number"
                          : option.type == ValueType::number  ? "a number"
                                                              : "a text in quotes";
  return option.is_list ? "a list, each item " + one : one;
}

class TomlReader {
 public:
  TomlReader(const fs::path& path, const std::vector<const Option*>& known) : path_(path) {
    for (const Option* option : known) {
      if (!option->key.empty()) options_.emplace(option->key, option);
    }
  }

  void read(const toml::table& table, const std::string& section) {
    for (const auto& [name, value] : table) {
      const std::string written = section + std::string(name.str());
      const std::string key = replace_all(written, "_", "-");
      const int line = static_cast<int>(name.source().begin.line);
      const auto inner = options_.lower_bound(key + ".");
      if (value.is_table() && inner != options_.end() && inner->first.starts_with(key + ".")) {
        read(*value.as_table(), written + ".");
      } else if (!options_.contains(key)) {
        throw error_at(path_, line, fmt::format("unknown key '{}'. Did you mean {}?", written, nearest_key(key)));
      } else if (!entries.emplace(key, SettingsFile::Entry{line, values_of(value, *options_.at(key), line)}).second) {
        throw error_at(path_, line, "'" + key + "' is set twice");
      }
    }
  }

  std::map<std::string, SettingsFile::Entry> entries;

 private:
  Words values_of(const toml::node& value, const Option& option, int line) const {
    Words values;
    const auto add = [&](const toml::node& item) {
      const auto text = typed_text(item, option);
      if (!text) throw error_at(path_, line, "'" + option.key + "' must be " + expected_type(option));
      values.push_back(*text);
    };
    if (option.placement == Placement::trailing && value.is_string()) values = {"sh", "-c"};
    if (option.is_list && value.is_array()) {
      for (const toml::node& item : *value.as_array()) add(item);
    } else {
      add(value);
    }
    return values;
  }

  std::string nearest_key(const std::string& key) const {
    const auto last_part = [](const std::string& dotted) { return dotted.substr(dotted.rfind('.') + 1); };
    Words keys;
    for (const auto& [known, option] : options_) {
      if (last_part(known) == last_part(key)) {
        return "'" + known + "'" + (contains(known, ".") ? "" : ", above the first [section]");
      }
      keys.push_back(known);
      if (contains(known, ".")) keys.push_back(known.substr(0, known.find('.')));
    }
    return "'" + nearest_word(key, keys) + "'";
  }

  const fs::path& path_;
  std::map<std::string, const Option*> options_;
};

}  // namespace

SettingsFile::SettingsFile(const fs::path& path, const std::vector<const Option*>& known) : path_(path) {
  if (!fs::exists(path)) return;
  TomlReader reader(path, known);
  const TomlFile file(path, largest_settings_kib);
  reader.read(file.parse(file.read()), "");
  entries_ = std::move(reader.entries);
}

Words SettingsFile::apply(const Option& option) const {
  const auto entry = entries_.find(option.key);
  if (entry == entries_.end()) return {};
  try {
    for (const std::string& value : entry->second.values) option.apply(value, path_.parent_path());
  } catch (const Error& error) {
    throw error_at(path_, entry->second.line, option.key + ": " + error.what());
  }
  return entry->second.values;
}

}  // namespace flakecov
