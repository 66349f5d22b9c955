#pragma once

#include <atomic>
#include <thread>

// Counts entries, which a background thread writes out in batches.
class Journal {
 public:
  Journal();
  ~Journal();

  void add_entry() { ++queued_; }
  int written() const { return written_; }

 private:
  void write_batches();

  std::atomic<int> queued_{0};
  std::atomic<int> written_{0};
  std::atomic<bool> closing_{false};
  std::thread writer_;
};
