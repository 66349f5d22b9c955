// What `run`, `test` and `stress` do with their reports, whether or not there are results.
#pragma once

#include "support/error.h"
#include "support/process.h"
#include "support/secrets.h"

namespace flakecov {

// Returns the exit status of the report that `produce` gives. `write` puts it into files, and `print` on the terminal.
template <class Produce, class Write, class Print>
int publish(const Produce& produce, const Write& write, const Print& print) {
  decltype(produce()) report;
  try {
    report = produce();
  } catch (const Error& failure) {
    // An earlier run's reports must not pass for this one's.
    report.run.complete = false;
    report.exit_status = static_cast<int>(failure.status());
    report.error = pending_interrupt() != 0 ? "interrupted" : mask_secrets(failure.what());
    try {
      write(report);
    } catch (const Error& further) {
      throw Error(std::string(failure.what()) + "\nAlso: " + further.what(), failure.status());
    }
    throw;
  }
  // The files come first, since a reader such as `head` may end the program during the summary.
  try {
    write(report);
  } catch (const Error&) {
    print(report);
    throw;
  }
  print(report);
  return report.exit_status;
}

}  // namespace flakecov
