#pragma once

#include "analyzer/model.h"

namespace flakecov {

// One <testcase> element.
struct JunitCase {
  std::string name;
  std::string origin;  // its suite and source file, which tell equal names apart
  std::vector<Attempt> attempts;
};

struct JunitFile {
  std::vector<JunitCase> cases;
  std::optional<int64_t> started;
};

// Reads the dialects of CTest, GoogleTest, Catch2, doctest, Boost.Test, Meson, Bazel and Surefire.
JunitFile read_junit_file(const fs::path& path);

}  // namespace flakecov
