// JUnit XML with Maven Surefire's elements for reruns. A CI service fails a job on <failure> and <error>, so only a
// test that blocks gets one.
#include <fmt/chrono.h>

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"

namespace flakecov {
namespace {

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

void add_text_child(pugi::xml_node node, const char* name, std::string_view text) {
  if (!text.empty()) node.append_child(name).text() = printable(text).c_str();
}

struct JunitTotals {
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;
  double seconds = 0;

  void count(pugi::xml_node testcase) {
    ++tests;
    failures += testcase.child("failure").empty() ? 0 : 1;
    errors += testcase.child("error").empty() ? 0 : 1;
    skipped += testcase.child("skipped").empty() ? 0 : 1;
    seconds += testcase.attribute("time").as_double();
  }

  void write(pugi::xml_node node) const {
    node.append_attribute("tests") = tests;
    node.append_attribute("failures") = failures;
    node.append_attribute("errors") = errors;
    set_attribute(node, "time", fmt::format("{:.3f}", seconds));
  }
};

std::string verdict_line(const TestResult& test) { return fmt::format("{}: {}", name_of(*test.verdict), test.reason); }

std::string evidence_text(const TestResult& test, const Attempt& attempt) {
  std::string text = attempt.message.empty() ? "" : attempt.message + "\n\n";
  text += "flakecov: " + verdict_line(test) + "\n";
  for (const Change& change : by_importance(test.changes))
    text += "  " + place_of(change) + ": " + change.detail + "\n";
  for (const std::string& note : test.notes) text += note + "\n";
  if (!test.remedy.empty()) text += test.remedy + "\n";
  if (!test.rerun.empty()) text += "Rerun: " + test.rerun + "\n";
  return text + test.sanitizer_report;
}

pugi::xml_node add_problem(pugi::xml_node testcase, const char* element, const TestResult& test) {
  pugi::xml_node node = testcase.append_child(element);
  set_attribute(node, "message", verdict_line(test));
  set_attribute(node, "type", name_of(*test.verdict));
  return node;
}

// Surefire's schema puts every further failure before every further error.
void add_further_attempts(pugi::xml_node testcase, const TestResult& test, const std::string& element, bool errors,
                          const Attempt* left_out) {
  for (const Attempt& attempt : test.attempts) {
    if (&attempt == left_out || !is_failure(attempt.outcome) || (attempt.outcome != Outcome::failed) != errors)
      continue;
    const pugi::xml_node node = add_problem(testcase, element.c_str(), test);
    add_text_child(node, "stackTrace", evidence_text(test, attempt));
    add_text_child(node, "system-out", attempt.output);
  }
}

void add_result(pugi::xml_node testcase, const TestResult& test) {
  const Attempt& first = first_failure(test);
  if (test.blocking) {
    const auto add_main = [&](const char* element) {
      add_problem(testcase, element, test).text() = printable(evidence_text(test, first)).c_str();
    };
    if (first.outcome == Outcome::failed) add_main("failure");
    add_further_attempts(testcase, test, "rerunFailure", false, &first);
    if (first.outcome != Outcome::failed) add_main("error");
    add_further_attempts(testcase, test, "rerunError", true, &first);
    add_text_child(testcase, "system-out", first.output);
  } else if (test.verdict == Verdict::flaky || test.verdict == Verdict::flaky_on_retry) {
    add_further_attempts(testcase, test, "flakyFailure", false, nullptr);
    add_further_attempts(testcase, test, "flakyError", true, nullptr);
  } else if (test.verdict) {
    set_attribute(testcase.append_child("skipped"), "message", "does not block; " + verdict_line(test));
    add_text_child(testcase, "system-out", evidence_text(test, first) + first.output);
  } else if (test.outcome != Outcome::passed) {
    testcase.append_child("skipped");
  }
}

pugi::xml_node add_testcase(pugi::xml_node suite, const std::string& name, double seconds) {
  pugi::xml_node testcase = suite.append_child("testcase");
  set_attribute(testcase, "name", printable_line(name));
  set_attribute(testcase, "classname", printable_line(name));  // as CTest does
  set_attribute(testcase, "time", fmt::format("{:.3f}", seconds));
  return testcase;
}

}  // namespace

std::string junit_report(const Report& report) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set_attribute(root, "name", "flakecov");
  std::map<std::string, pugi::xml_node> suites;
  const auto suite_of = [&](const std::string& program) {
    pugi::xml_node& suite = suites[program];
    if (suite.empty())
      set_attribute(suite = root.append_child("testsuite"), "name", program.empty() ? "tests" : program);
    return suite;
  };
  for (const TestResult* test : reported_tests(report.run)) {
    const TestId& id = test->id;
    const double seconds = test->attempts.empty() ? 0 : test->attempts.front().seconds;
    add_result(add_testcase(suite_of(id.program), id.name, seconds), *test);
  }
  if (!report.error.empty()) {
    pugi::xml_node error = add_testcase(suite_of("flakecov"), "flakecov", 0).append_child("error");
    set_attribute(error, "message", report.error.substr(0, report.error.find('\n')));
    set_attribute(error, "type", "no-results");
    error.text() = printable(report.error).c_str();
  }

  JunitTotals whole;
  for (pugi::xml_node suite : root.children()) {
    JunitTotals part;
    for (const pugi::xml_node testcase : suite.children()) {
      part.count(testcase);
      whole.count(testcase);
    }
    part.write(suite);
    suite.append_attribute("skipped") = part.skipped;
    set_attribute(suite, "timestamp", fmt::format("{:%FT%T}", fmt::gmtime(report.run.started)));
  }
  whole.write(root);
  std::ostringstream text;
  text << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return std::move(text).str();
}

}  // namespace flakecov
