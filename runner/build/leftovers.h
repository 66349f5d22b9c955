// What earlier tests wrote and no build has replaced. It depends on which tests ran here before, and not on the commit,
// so it is kept out of the comparison of builds.
#pragma once

#include "runner/build/build_outputs.h"

namespace flakecov {

struct Leftover {
  std::string stamp;
  std::vector<BuildOutput> built;  // what the build had left there, if anything
};
FLAKECOV_RECORD(Leftover, stamp, built)

class Leftovers {
 public:
  explicit Leftovers(fs::path record);

  // `built` is what the last build left.
  void add(const std::set<std::string>& written, const BuildOutputs& built);

  // Deletes those in this folder, but for what the build had made first.
  void remove_from(const fs::path& folder);

  // Whether a test has given other contents or another mode to what the build made in this folder.
  bool replace_output_in(const fs::path& folder, FileHashes& hashes) const;

  // Takes the leftovers out of `paths`, and returns what the build had left in their places.
  BuildOutputs take_from(std::set<std::string>& paths) const;

 private:
  fs::path record_;
  std::map<std::string, Leftover> by_path_;
};

}  // namespace flakecov
