// To add a format: write one file here, and add its line to formats.def.
#pragma once

#include "analyzer/model.h"

namespace flakecov {

struct Report {
  Run run;
  int exit_status = 0;
  std::string error;  // why there are no results, such as a failed build
};

struct ReportFormat {
  std::string name;  // also of its option
  std::string help;
  std::string (*render)(const Report&);
};

#define FORMAT(name, help) std::string name##_report(const Report& report);
#include "analyzer/reports/formats.def"
#undef FORMAT

// Workflow commands, for the log of a GitHub Actions job.
std::string github_annotations(const Report& report);

// Those that are written to a file.
inline std::vector<ReportFormat> report_formats() {
  return {
#define FORMAT(name, help) {#name, help, name##_report},
#include "analyzer/reports/formats.def"
#undef FORMAT
  };
}

}  // namespace flakecov
