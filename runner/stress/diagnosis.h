// Names a failure's cause by experiment. The test first runs alone, one copy at a time. Then one thing is added at a
// time, and the first that changes its rate by more than chance would is the cause.
#pragma once

#include "runner/stress/measurement.h"

namespace flakecov {

// What brings a failure about, and how often.
struct Trigger {
  Condition condition;
  Launch launch;
  double rate = 0;
};

struct FoundCause {
  std::string cause;  // empty if none was found
  std::string evidence;
  std::string polluter;
  Trigger trigger;
  int runs = 0;
};

// The target, with nothing before it.
Launch launch_alone(const Subject& subject, const Target& target);

FoundCause diagnose(Repeater& repeater, const Subject& subject, const std::vector<Condition>& conditions,
                    const Measured& measured, Moment end);

}  // namespace flakecov
