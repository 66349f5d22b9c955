// Catch2 3, as a library or amalgamated.
#include FLAKECOV_FRAMEWORK_HEADER
#ifndef CATCH_AMALGAMATED_HPP_INCLUDED
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_spec.hpp>
#include <catch2/catch_version_macros.hpp>
#include <catch2/interfaces/catch_interfaces_config.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#endif
#include "catch2.h"

namespace {

FLAKECOV_FRAMEWORK("catch2-3");

class Listener final : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testRunStarting(const Catch::TestRunInfo&) override {
    mark(FLAKECOV_RUN_STARTED, framework_name);
    // This also leaves out the other shards.
    for (const auto& test :
         Catch::filterTests(Catch::getAllTestCasesSorted(*m_config), m_config->testSpec(), *m_config)) {
      mark(FLAKECOV_CASE_SELECTED, test.getTestCaseInfo().name.c_str());
    }
    mark(FLAKECOV_SELECTION_FINISHED);
  }

  void testCaseStarting(const Catch::TestCaseInfo& test) override { case_.start(test); }
  void assertionEnded(const Catch::AssertionStats& stats) override { case_.note(stats.assertionResult); }

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
#if CATCH_VERSION_MINOR >= 3
    case_.finish(stats.totals, stats.totals.testCases.skipped > 0);
#else
    case_.finish(stats.totals, false);
#endif
  }

  void testRunEnded(const Catch::TestRunStats&) override { case_.finish_run(); }

 private:
  CatchCase case_;
};

const bool registered = is_traced() && (Catch::ListenerRegistrar<Listener>("flakecov"), true);

}  // namespace
