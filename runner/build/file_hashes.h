#pragma once

#include <unordered_map>

#include "instrument/records/session.h"

namespace flakecov {

// Text with the places of the repository and the build folder taken out, so that two machines can compare it.
class PortablePaths {
 public:
  PortablePaths(const fs::path& root, const fs::path& build_dir);

  std::string portable(std::string text) const;
  std::string local(std::string text) const;
  // Stands for the places themselves.
  std::string hash() const;

 private:
  std::vector<std::pair<std::string, std::string>> places_;  // the longer first, as it may hold the other
};

// Hashes of files, remembered from run to run for as long as a file's size and time stay the same.
class FileHashes {
 public:
  FileHashes(fs::path memory, const PortablePaths& paths);

  // Empty for a missing file.
  std::string exact(const fs::path& path) { return remembered(path, false); }
  std::string portable(const fs::path& path) { return remembered(path, true); }

  // Files may have changed since they were last asked about.
  void look_again() { checked_.clear(); }
  void save() const;

 private:
  std::string remembered(const fs::path& path, bool portably);

  fs::path memory_;
  const PortablePaths& paths_;
  std::unordered_map<std::string, std::pair<std::string, std::string>> known_;  // stamp and hash
  std::unordered_map<std::string, std::string> checked_;
};

}  // namespace flakecov
