// Reads the TOML files that people write: the settings and the quarantine.
#pragma once

#include <toml++/toml.h>

#include "support/error.h"
#include "support/files.h"

namespace flakecov {

Error error_at(const fs::path& file, size_t line, std::string_view problem);

class TomlFile {
 public:
  TomlFile(fs::path path, size_t most_kib) : path_(std::move(path)), most_kib_(most_kib) {}

  // Refuses a file past the limit without reading it.
  std::string read() const;

  // `text` is what the file holds, or is about to.
  toml::table parse(const std::string& text) const;

 private:
  Error past_limit() const;

  fs::path path_;
  size_t most_kib_;
};

}  // namespace flakecov
