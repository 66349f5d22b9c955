#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// Makes objects and programs that were built without flakecov look old for as long as it lives, so that the build
// replaces those that it can. They may be the user's only copies, so none is removed.
class Backdating {
 public:
  Backdating(const std::set<std::string>& files, const BuildRecords& records);
  Backdating(const Backdating&) = delete;
  Backdating& operator=(const Backdating&) = delete;
  ~Backdating();

 private:
  std::map<fs::path, fs::file_time_type> true_times_;
};

}  // namespace flakecov
