#pragma once

#include <algorithm>
#include <vector>

#include "support/files.h"

namespace flakecov {

// The output, and the file that Libtool may have written in its stead. Make knows only the latter.
inline std::vector<fs::path> with_libtool_files(const fs::path& output) {
  const bool is_hidden = output.parent_path().filename() == ".libs";
  const fs::path folder = is_hidden ? output.parent_path().parent_path() : output.parent_path();
  const std::string name = output.filename();
  if (output.extension() == ".o") return {output, folder / (output.stem().string() + ".lo")};
  if (!is_hidden) return {output};
  const size_t suffix = std::min(name.find(".so"), name.rfind(".a"));
  return {output, folder / (suffix == std::string::npos ? name : name.substr(0, suffix) + ".la")};
}

}  // namespace flakecov
