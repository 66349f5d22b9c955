#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/pass_job.h"
#include "support/process.h"

namespace flakecov {

// Runs the user's compiler with our additions: probes, the runtime and a listener. Whatever of these does not build is
// left out, and the user sees only the diagnostics and the exit status of the command as it was given.
class CompilerRun {
 public:
  CompilerRun(const CompilerCommand& command, const Session& session, const StateFolder& state,
              const std::vector<UnitRecord>& records, Environment environment)
      : command_(command), session_(session), state_(state), records_(records), environment_(std::move(environment)) {}

  int run(const PassResult& probing);
  // The user has seen the diagnostics already.
  int run_again(const PassResult& probing);

  // Gives each function and variable a section of its own, unless the unit then does not compile.
  int compile_into_sections() const;
  // With further objects, and in an environment, that a plain link goes without.
  int link_with(Words objects, Environment environment, bool is_repeated);

  // Set if probes were asked for and are not there.
  const std::optional<Doubt>& doubt() const { return doubt_; }
  const LinkRecord& link() const { return link_; }

 private:
  struct Additions {
    const std::set<Insertion>* insertions = nullptr;
    bool no_warnings = false;
    Words objects;
  };

  int run_plain(bool silently) const;
  ProcessResult compile_original(const Unit& unit, const char* stage, Capture capture) const;
  bool original_parses_with(const std::string& diagnostics) const;
  int show_diagnostics(const ProcessResult& probed) const;
  ProcessResult run_with(const Additions& additions);
  Words arguments_with(const Additions& additions) const;
  std::optional<int> compile_probed(const PassResult& probing, Additions additions);
  int link_with_runtime(const PassResult& probing);
  void tidy_depfiles() const;

  const CompilerCommand& command_;
  const Session& session_;
  const StateFolder& state_;
  const std::vector<UnitRecord>& records_;
  const Environment environment_;
  Words extra_objects_;
  Environment extra_environment_;
  bool diagnostics_shown_ = false;
  std::optional<Doubt> doubt_;
  LinkRecord link_;
};

}  // namespace flakecov
