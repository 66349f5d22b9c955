#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"
#include "support/process.h"

namespace flakecov {

// See UnitRecord::command_files.
Words command_files(const CompilerCommand& command, const Unit& unit, const Session& session);

// Learns which files a unit reads, without changing its command: from its depfile where it writes a whole one, and else
// by asking the compiler. Where nothing works, the unit is left with no inputs.
class InputFinder {
 public:
  InputFinder(const CompilerCommand& command, const Session& session, const StateFolder& state);
  ~InputFinder();

  // What the compile must run with.
  Environment environment() const;

  // After the compile.
  void find(UnitRecord& record);
  // At any time, for the price of preprocessing.
  void scan(UnitRecord& record);

 private:
  std::optional<Words> listed_inputs(const Unit& unit) const;
  std::optional<Words> precompiled_inputs(const Unit& unit) const;
  void assign(UnitRecord& record, const Words& paths) const;

  const CompilerCommand& command_;
  const Session& session_;
  const StateFolder& state_;
  fs::path side_depfile_;
  std::map<std::string, Words> scanned_;
};

}  // namespace flakecov
