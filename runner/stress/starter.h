// Starts one subject again and again, with no test runner. Each worker has one.
#pragma once

#include "runner/stress/conditions.h"
#include "runner/stress/subject.h"
#include "runner/suite/case_selection.h"

namespace flakecov {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  void reset(int number = -1);
  int get() const { return number_; }

 private:
  int number_;
};

// A trace in memory that only tells cases apart. It is used for one execution after another.
class MemoryTrace {
 public:
  MemoryTrace();
  ~MemoryTrace();

  std::string path() const;
  // Leaves it empty for the next execution.
  Trace take();

 private:
  Descriptor file_;
  char* bytes_ = nullptr;
};

class Starter {
 public:
  // With no `fork_server` library, each execution loads the program anew.
  Starter(const Subject& subject, const Condition& condition, fs::path fork_server);
  ~Starter();

  // One that is interrupted, or that still runs at `end`, did not run. Its `test` is left empty.
  Execution run(const Invocation& invocation, Moment end);

  // Whether any execution started a thread. It is known only of forked ones.
  bool saw_threads() const { return saw_threads_; }

 private:
  bool can_serve(const Invocation& invocation) const;
  void start(const Invocation& invocation);
  void request(const Words& words) const;
  std::optional<int> wait(Moment end, std::string& output);
  bool read_output(std::string& output) const;
  void stop();

  const Subject& subject_;
  const Condition& condition_;
  fs::path fork_server_;
  MemoryTrace trace_;
  pid_t launcher_ = 0;
  Descriptor socket_;
  Descriptor output_;
  Invocation served_;
  int forks_left_ = 0;
  bool saw_threads_ = false;
  Moment retirement_;
};

}  // namespace flakecov
