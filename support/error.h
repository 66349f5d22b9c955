#pragma once

#include <stdexcept>
#include <string>

namespace flakecov {

enum class ExitStatus {
  ok = 0,              // nothing blocks
  blocked = 1,         // a test blocks
  usage = 2,           // wrong usage or set-up, or no tests found
  build_failed = 3,    // the project does not configure or build
  infrastructure = 4,  // only the environment failed
};

// A foreseen failure. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ExitStatus status = ExitStatus::usage)
      : std::runtime_error(message), status_(status) {}

  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

}  // namespace flakecov
