#pragma once

#include "support/process.h"

namespace flakecov {

// Shows a compiler other files than those on disk, through redirect.c. The folder holds `replaced/DEVICE-INODE` with
// the text to serve, `hidden/DEVICE-INODE` for files that seem absent, and `revived/PATH` for absent ones that seem
// present.
class Redirection {
 public:
  Redirection();

  void serve(const fs::path& file, std::string_view text);
  void hide(const fs::path& file);

  Environment environment() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace flakecov
