// Boost.Test 1.59 and later: shared, static or header-only. None of these headers holds its implementation or main.
#include <boost/test/execution_monitor.hpp>
#include <boost/test/framework.hpp>
#include <boost/test/results_collector.hpp>
#include <boost/test/tree/observer.hpp>
#include <boost/test/tree/test_unit.hpp>
#include <boost/test/tree/traverse.hpp>
#include <boost/test/tree/visitor.hpp>

#include "listener.h"

namespace {

FLAKECOV_FRAMEWORK("boost-test");

namespace ut = boost::unit_test;

// Marks every enabled case below a unit.
class CaseMarker : public ut::test_tree_visitor {
 public:
  CaseMarker(flakecov_event event, ut::test_unit_id root) : event_(event) { ut::traverse_test_tree(root, *this); }

 private:
  void visit(const ut::test_case& test) override { mark(event_, test.full_name().c_str()); }

  flakecov_event event_;
};

class Listener : public ut::test_observer {
  // After Boost's own observer of priority 0, whose flag is read after each test_start and is unset before its own; and
  // below the collector of results, so that ours is the last word on a unit.
  int priority() override { return 1; }

  // Older versions call the first of these, and no version has both.
  // NOLINTBEGIN(modernize-use-override)
  void test_start(ut::counter_t count) { test_start(count, ut::framework::master_test_suite().p_id); }
  void test_start(ut::counter_t, ut::test_unit_id root) {
    mark(FLAKECOV_RUN_STARTED, framework_name);
    const CaseMarker marker(FLAKECOV_CASE_SELECTED, root);
    mark(FLAKECOV_SELECTION_FINISHED);
  }
  // NOLINTEND(modernize-use-override)

  void test_unit_start(const ut::test_unit& unit) override {
    in_case_ = unit.p_type == ut::TUT_CASE;
    failure_ = FLAKECOV_FAILED;
    if (in_case_) {
      const std::string file(unit.p_file_name.begin(), unit.p_file_name.end());
      mark(FLAKECOV_CASE_STARTED, unit.full_name().c_str(), file.c_str(), static_cast<int>(unit.p_line_num));
    } else {
      mark(FLAKECOV_SUITE_STARTED);
    }
  }

  // A case whose precondition or dependency failed. Those that a filter leaves out come here too, but are not enabled.
  void test_unit_skipped(const ut::test_unit& unit, ut::const_string) override {
    CaseMarker(FLAKECOV_CASE_DISABLED, unit.p_id);
  }

  void assertion_result(ut::assertion_result result) override {
    if (result == ut::AR_FAILED && !in_case_) failed_outside_ = true;
  }

  void exception_caught(const boost::execution_exception& exception) override {
    using Code = boost::execution_exception;
    if (!in_case_) failed_outside_ = true;
    if (exception.code() == Code::system_error || exception.code() == Code::system_fatal_error) {
      failure_ = FLAKECOV_CRASHED;
    }
    if (exception.code() == Code::timeout_error) failure_ = FLAKECOV_TIMED_OUT;
    mark_failure(std::string(exception.what().begin(), exception.what().end()).c_str(), "", 0);
  }

  void test_unit_finish(const ut::test_unit& unit, unsigned long) override {
    in_case_ = false;
    if (unit.p_type == ut::TUT_CASE) {
      const bool passed = ut::results_collector_t::instance().results(unit.p_id).passed();
      mark_outcome(FLAKECOV_CASE_FINISHED, passed ? FLAKECOV_PASSED : failure_);
    } else {
      mark_outcome(FLAKECOV_SUITE_FINISHED, FLAKECOV_PASSED);
    }
  }

  void test_finish() override {
    mark_outcome(FLAKECOV_RUN_FINISHED, failed_outside_ ? FLAKECOV_FAILED : FLAKECOV_PASSED);
  }

  bool in_case_ = false;
  bool failed_outside_ = false;
  flakecov_outcome failure_ = FLAKECOV_FAILED;
};

// Never destroyed, since Boost.Test does not own its observers and may call them late.
Listener* const listener = is_traced() ? new Listener : nullptr;
const bool registered = listener != nullptr && (ut::framework::register_observer(*listener), true);

}  // namespace
