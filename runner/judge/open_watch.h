// The watcher misses what static programs, the C library, sanitizers and valgrind open themselves. inotify does not,
// but tells neither who opened a file nor when. So each launcher keeps a file in a watched folder while its test runs,
// and the one queue of events says which tests were running at each open. A look for a file that is not there leaves no
// event.
#pragma once

#include <thread>

#include "runner/build/built_project.h"

namespace flakecov {

// The folder that gained or lost this input; empty if it was only edited, or is a by-product.
fs::path folder_altered_by(const ChangedInput& input);

// What the kernel saw during a round. A test is named by the start of its lifetime.
struct KernelOpens {
  struct File {
    size_t count = 0;
    std::set<std::set<uint64_t>> running;  // at each open
  };

  std::map<std::string, File> files;  // changed inputs, and folders that gained or lost one, if watched throughout
  std::set<uint64_t> tests;           // those whose start was seen

  bool may_have_opened(uint64_t test, const std::string& path) const;
};

class OpenWatch {
 public:
  // It makes `running_folder`, unless that is empty.
  OpenWatch(const BuiltProject& project, fs::path running_folder);
  OpenWatch(const OpenWatch&) = delete;
  OpenWatch& operator=(const OpenWatch&) = delete;
  ~OpenWatch();

  KernelOpens finish();

 private:
  void watch(const std::string& path);
  void read_events();
  void stop();

  const fs::path running_folder_;
  int descriptor_ = -1;
  int stop_descriptor_ = -1;
  int running_watch_ = -1;
  std::multimap<int, std::string> watched_;
  std::set<uint64_t> running_;
  KernelOpens opens_;
  std::thread reader_;  // the kernel's queue is short
};

}  // namespace flakecov
