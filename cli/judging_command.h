#pragma once

#include "analyzer/reports/report.h"
#include "cli/open_project.h"
#include "cli/subcommand.h"

namespace flakecov {

// Tests a built project and reports on it. `run` and `test` differ only in where the build comes from.
class JudgingCommand : public Subcommand {
 public:
  void declare(Options& options) override;
  bool defers_interrupts() const override { return true; }
  int run(Terminal& terminal) override;

 protected:
  virtual BuiltProject obtain_build(Workspace& workspace) = 0;

 private:
  Report judge();
  void write_reports(Terminal& terminal, const Report& report) const;

  std::map<std::string, fs::path> report_files_;  // by format
};

}  // namespace flakecov
