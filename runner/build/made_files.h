#pragma once

#include "runner/build/manifest.h"
#include "runner/build/systems/build_system.h"

namespace flakecov {

// The files of the build folder, but for flakecov's and the build system's own.
std::set<std::string> files_in_build_folder(const fs::path& build_dir, const StateFolder& state,
                                            const BuildSystem& system);

std::set<std::string> binaries_in_folder(const fs::path& folder);

// What earlier tests wrote and no build has replaced. It depends on which tests ran here before, and not on the commit.
class Leftovers {
 public:
  explicit Leftovers(fs::path record);

  bool contains(const std::string& path) const;
  void add(const Words& written, const Session& session);

 private:
  fs::path record_;
  std::map<std::string, std::string> stamps_;
};

// The hashes of those files that a test could read and that the comparison of units and links does not cover.
PathHashes hash_made_files(const std::set<std::string>& files, const BuildRecords& records, const Leftovers* leftovers,
                           FileHashes& hashes);

}  // namespace flakecov
