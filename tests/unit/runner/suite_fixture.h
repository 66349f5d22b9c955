// A project folder whose tests are run by a real test runner.
#pragma once

#include <gmock/gmock.h>

#include "runner/suite/suite.h"
#include "support/error.h"

namespace flakecov {

class SuiteFixture : public testing::Test, public Progress {
 protected:
  SuiteFixture() {
    settings.root = settings.source_dir = folder;
    project.build_dir = folder;
    project.system = "cmake";
  }

  void stage(std::string_view) override {}
  void status(std::string_view line) override { statuses.emplace_back(line); }
  void note(std::string_view) override {}

  Suite& suite() {
    if (!suite_) suite_ = open_suite(settings, project, *this);
    return *suite_;
  }

  std::map<std::string, Execution> run_all() {
    std::vector<Selection> selections;
    for (const SuiteTest& test : suite().list()) selections.push_back({test.name});
    std::map<std::string, Execution> by_name;
    for (const Execution& execution : suite().run(selections, {})) by_name[execution.test.name] = execution;
    return by_name;
  }

  void shell(const std::string& script) {
    const ProcessResult result = run_process({{"sh", "-ec", script}, folder});
    ASSERT_TRUE(result.ok()) << result.output;
  }

  auto refusal_with(const std::string& part) { return testing::ThrowsMessage<Error>(testing::HasSubstr(part)); }

  const TemporaryFolder temporary;
  const fs::path folder = real_path(temporary.path());
  Settings settings;
  BuiltProject project;
  Words statuses;

 private:
  std::unique_ptr<Suite> suite_;
};

}  // namespace flakecov
