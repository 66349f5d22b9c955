// Real programs with the runtime, whose probes are written by hand, run as tests.
#pragma once

#include <set>

#include "runtime/hits.h"
#include "support/installation.h"
#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {

inline constexpr std::string_view probed_prelude = R"(
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <pthread.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <sys/resource.h>
  #include <sys/wait.h>
  #include <unistd.h>
  #include "flakecov.h"
  #include "tests/programs/probes.h"
)";

class ProbedProgram : public SuiteFixture {
 protected:
  ProbedProgram() { project.slot_count = FLAKECOV_SLOT_COUNT; }

  void compile(const std::string& name, const std::string& source, const std::string& compiler = "gcc") {
    write_file(folder / (name + ".c"), std::string(probed_prelude) + source);
    shell(compiler + " -w " +
          shell_join({name + ".c", "-I", installed_data("listeners"), "-I", fs::path(FLAKECOV_TESTS_DIR).parent_path(),
                      installed_helper("flakecov-runtime.o"), "-o", name}));
  }

  Execution run(const std::string& script) {
    settings.test_command = {"sh", "-c", script};
    return open_suite(settings, project, *this)->run({{shell_join(settings.test_command)}}, {}).at(0);
  }

  static std::set<uint32_t> slots_of(const Trace& trace, Span span = {0, SIZE_MAX}) {
    EXPECT_EQ(trace.damage, "");
    std::set<uint32_t> slots;
    for (size_t at = span.first; at < std::min(span.end, trace.intervals.size()); ++at) {
      slots.insert(trace.intervals[at].slots.begin(), trace.intervals[at].slots.end());
    }
    return slots;
  }
};

}  // namespace flakecov
