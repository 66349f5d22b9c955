// Runs a subject many times under one condition: directly where its exit status decides, and else through its runner.
#pragma once

#include "runner/stress/conditions.h"
#include "runner/stress/subject.h"
#include "runner/suite/launch_folder.h"

namespace flakecov {

struct Repetition {
  int count = 0;
  Moment last_start = Moment::max();  // none but the first starts later
  // These are never called at the same time.
  std::function<Launch()> choose;
  std::function<bool(const Launch&, const Execution&)> take;  // false: start no more
  std::function<void()> on_threads = [] {};                   // some execution was seen to start one
};

class Repeater {
 public:
  Repeater(Settings settings, const StressOptions& options, const BuiltProject& project, Progress& progress);

  Suite& suite() { return *suite_; }

  // Whatever runs then is stopped.
  void end_at(Moment end) { end_ = end; }
  bool must_stop() const { return pending_interrupt() != 0 || StressClock::now() >= end_; }

  void repeat(const Subject& subject, const Condition& condition, const Repetition& repetition);

 private:
  void repeat_directly(const Subject& subject, const Condition& condition, const Repetition& repetition);
  void repeat_by_runner(const Subject& subject, const Condition& condition, const Repetition& repetition);

  Settings settings_;  // the suite reads its `jobs`
  std::unique_ptr<Suite> suite_;
  LaunchFolder folder_{0};
  fs::path fork_server_;
  Moment end_ = Moment::max();
};

}  // namespace flakecov
