// To add a format: write one file here, and add its line to report_formats().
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

std::string json_report(const Report& report);
std::string junit_report(const Report& report);
std::string markdown_report(const Report& report);
// Workflow commands, for the log of a GitHub Actions job.
std::string github_annotations(const Report& report);

// Those that are written to a file.
inline std::vector<ReportFormat> report_formats() {
  return {
      {"json", "Write every test's verdict and evidence as JSON; - is standard output", json_report},
      {"junit", "Write JUnit XML for a CI service", junit_report},
      {"markdown", "Write a summary for a pull request or a CI job", markdown_report},
  };
}

}  // namespace flakecov
