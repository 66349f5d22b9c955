#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "support/files.h"

namespace flakecov {

using Json = nlohmann::json;

// Our own records are CBOR, which, unlike JSON text, carries paths and output that are not UTF-8.
std::string encode(const Json& record);

// Discarded if the bytes are not CBOR, or nest deeper than any record does.
Json decode_cbor(std::string_view bytes);

// Empty if the bytes are not such a record.
template <class Record>
std::optional<Record> decode(std::string_view bytes) {
  try {
    const Json json = decode_cbor(bytes);
    return json.is_discarded() ? std::nullopt : std::optional<Record>(json.get<Record>());
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

template <class Record>
void save_record(const fs::path& path, const Record& record) {
  write_file(path, encode(record));
}

// Empty if the file is missing or damaged.
template <class Record>
std::optional<Record> load_record(const fs::path& path) {
  const auto bytes = try_read_file(path);
  return bytes ? decode<Record>(*bytes) : std::nullopt;
}

}  // namespace flakecov

#define FLAKECOV_RECORD NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
