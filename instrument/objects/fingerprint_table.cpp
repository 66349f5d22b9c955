#include "instrument/objects/fingerprint_table.h"

#include <algorithm>
#include <cstring>

namespace flakecov {
namespace {

// It rises whenever the same object would get other fingerprints.
constexpr uint64_t table_format = 2;

void put_number(std::string& bytes, uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

bool take_number(std::string_view& bytes, uint64_t& number) {
  if (bytes.size() < sizeof number) return false;
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return true;
}

}  // namespace

std::string FingerprintTable::encode(const MachineCode& code) {
  std::vector<std::pair<uint64_t, uint64_t>> entries;
  std::string names;
  for (const SymbolFingerprint& definition : code.definitions) {
    entries.emplace_back(definition.key, definition.fingerprint);
    if (!definition.is_root && definition.linkage != Linkage::sole) continue;
    put_number(names, definition.key);
    names.append(definition.is_root ? "r" : "s").append(definition.name).push_back('\0');
  }
  std::ranges::sort(entries);
  std::string bytes;
  put_number(bytes, table_format);
  put_number(bytes, entries.size());
  for (const auto& [key, fingerprint] : entries) {
    put_number(bytes, key);
    put_number(bytes, fingerprint);
  }
  return bytes + names;
}

std::optional<FingerprintTable> FingerprintTable::decode(std::string_view bytes) {
  uint64_t format = 0;
  uint64_t count = 0;
  if (!take_number(bytes, format) || format != table_format || !take_number(bytes, count)) return std::nullopt;
  FingerprintTable table;
  while (table.entries_.size() < count) {
    auto& [key, fingerprint] = table.entries_.emplace_back();
    if (!take_number(bytes, key) || !take_number(bytes, fingerprint)) return std::nullopt;
  }
  while (!bytes.empty()) {
    Named& named = table.named_.emplace_back();
    const size_t end = take_number(bytes, named.key) ? bytes.find('\0', 1) : std::string_view::npos;
    if (end == std::string_view::npos) return std::nullopt;
    named.is_root = bytes.front() == 'r';
    named.name = bytes.substr(1, end - 1);
    bytes.remove_prefix(end + 1);
  }
  if (!std::ranges::is_sorted(table.entries_)) return std::nullopt;
  return table;
}

std::optional<uint64_t> FingerprintTable::find(uint64_t key) const {
  const auto found = std::ranges::lower_bound(entries_, std::pair(key, uint64_t{0}));
  return found != entries_.end() && found->first == key ? std::optional(found->second) : std::nullopt;
}

}  // namespace flakecov
