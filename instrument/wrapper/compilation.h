#pragma once

#include "instrument/records/pass_job.h"
#include "instrument/wrapper/compiler_process.h"

namespace flakecov {

// Compiles one unit, with a section for each function and variable, and with its statement probes. Whatever of these
// does not build is left out, and the user sees only the diagnostics and the exit status of the command as it was
// given.
class Compilation {
 public:
  Compilation(const CompilerCommand& command, const Unit& unit, Environment environment)
      : command_(command), unit_(unit), environment_(std::move(environment)) {}

  // Only the first run shows diagnostics.
  int run(const PassResult& probing);

  // The first error in the probed text, if that was given up.
  const std::optional<std::string>& rejection() const { return rejection_; }

 private:
  Words added_flags() const;
  int compile_own_text() const;
  std::optional<int> compile_probed(const PassResult& probing);
  ProcessResult run_probed(const std::set<Insertion>& insertions) const;
  int show_diagnostics(const ProcessResult& probed) const;

  const CompilerCommand& command_;
  const Unit& unit_;
  const Environment environment_;
  bool diagnostics_shown_ = false;
  std::optional<std::string> rejection_;
};

}  // namespace flakecov
