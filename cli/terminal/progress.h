#pragma once

#include <chrono>

#include "cli/terminal/terminal.h"
#include "runner/settings.h"

namespace flakecov {

// Writes to standard error. Let it end before the results are printed, since that clears its status line.
class TerminalProgress : public Progress {
 public:
  ~TerminalProgress() override;

  void stage(std::string_view title) override;
  void status(std::string_view line) override;
  void note(std::string_view text) override;

 private:
  using Clock = std::chrono::steady_clock;

  Terminal terminal_{stderr};
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace flakecov
