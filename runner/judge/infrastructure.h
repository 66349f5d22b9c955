// Tells a failed environment from a failed test.
#pragma once

#include <regex.h>

#include <list>

#include "runner/settings.h"
#include "runner/suite/execution.h"

namespace flakecov {

class InfrastructureSigns {
 public:
  // Refuses a pattern that is no regular expression.
  explicit InfrastructureSigns(const Settings& settings);

  // `text` is the failure's message and output. Empty if it shows no sign.
  std::string find(const std::string& text, const Execution& execution, Outcome outcome) const;

  // Runs the health command, if there is one. Empty if all is well.
  std::string check_health() const;

  bool is_mass_failure(size_t failed, size_t unreached_tests) const;

 private:
  // The C library's, since std::regex overflows the stack on a long line.
  struct Pattern {
    explicit Pattern(const std::string& source);
    Pattern(const Pattern&) = delete;
    Pattern& operator=(const Pattern&) = delete;
    ~Pattern() { regfree(&compiled); }

    std::string text;
    regex_t compiled{};
  };

  const Settings& settings_;
  std::list<Pattern> patterns_;
};

}  // namespace flakecov
