#pragma once

#include <list>
#include <set>
#include <vector>

#include "support/files.h"

namespace flakecov {

// Moves files and folders that tests made out of the way for as long as it lives. Each is then put back, unless another
// has taken its place. Only what lies in one of `places` is moved.
class HiddenFiles {
 public:
  struct Place {
    fs::path folder;
    fs::path hideout;  // a folder on the same file system, in which it may make one of its own
  };

  HiddenFiles(const std::set<std::string>& paths, const std::vector<Place>& places);
  HiddenFiles(const HiddenFiles&) = delete;
  HiddenFiles& operator=(const HiddenFiles&) = delete;
  ~HiddenFiles();

 private:
  std::list<TemporaryFolder> hideouts_;
  std::vector<std::pair<fs::path, fs::path>> moves_;
};

}  // namespace flakecov
