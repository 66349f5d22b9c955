#include "analyzer/history/junit_file.h"

#include <algorithm>
#include <cmath>

#include "analyzer/history/calendar.h"
#include "analyzer/history/xml_file.h"
#include "support/error.h"
#include "support/secrets.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr size_t imported_message_limit = 2000;
constexpr size_t imported_output_limit = 16 << 10;

std::string_view local_name(pugi::xml_node node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

std::string text_within(pugi::xml_node node) {
  std::string text;
  for (const pugi::xml_node child : node.children()) text += child.value();
  return std::string(trim(text));
}

// Java's tools write "1,234.5", and in some locales "0,5".
double seconds_of(pugi::xml_node node) {
  const std::string text = node.attribute("time").value();
  const double seconds = std::strtod(replace_all(text, ",", contains(text, ".") ? "" : ".").c_str(), nullptr);
  return std::isfinite(seconds) && seconds > 0 ? seconds : 0;
}

// `streams` is the element that holds this attempt's <system-out>.
Attempt failed_attempt(pugi::xml_node failure, pugi::xml_node streams) {
  const std::string body = text_within(failure);
  Words parts = {body, text_within(failure.child("stackTrace")), text_within(streams.child("system-out")),
                 text_within(streams.child("system-err"))};
  std::erase(parts, "");
  const std::string output = mask_secrets(join(parts, "\n"));
  const std::string_view tail =
      std::string_view(output).substr(output.size() - std::min(output.size(), imported_output_limit));

  std::string message = mask_secrets(std::string(trim(failure.attribute("message").value())));
  // Boost.Test gives every failure the message "failure". CTest and Meson give none: their output's end must serve.
  if (!body.empty() && (message.empty() || message == "failure")) message = mask_secrets(body);
  if (message.empty()) message = tail.substr(tail.rfind('\n') + 1);
  return {.outcome = Outcome::failed,
          .seconds = seconds_of(failure),
          .message = message.substr(0, imported_message_limit),
          .output = std::string(tail)};
}

// The outcome of a case with no <failure>.
Outcome outcome_by_status(pugi::xml_node test) {
  const std::string_view status = test.attribute("status").value();
  const std::string_view result = test.attribute("result").value();
  if (status == "fail" || status == "failed") return Outcome::failed;
  const bool skipped = status == "notrun" || status == "disabled" || status == "skipped" || result == "skipped" ||
                       result == "suppressed";
  return skipped ? Outcome::skipped : Outcome::passed;
}

// Surefire lists a passing case's earlier attempts as <flakyFailure>, and a failing one's later ones as <rerunFailure>.
std::vector<Attempt> attempts_within(pugi::xml_node test) {
  std::vector<Attempt> attempts, reruns;
  Attempt own{.outcome = outcome_by_status(test)};
  bool has_failure = false;
  for (const pugi::xml_node child : test.children()) {
    const std::string_view kind = local_name(child);
    if (kind == "flakyFailure" || kind == "flakyError") attempts.push_back(failed_attempt(child, child));
    if (kind == "rerunFailure" || kind == "rerunError") reruns.push_back(failed_attempt(child, child));
    if (has_failure) continue;  // further <failure> elements are further assertions of one attempt
    if (kind == "skipped") own.outcome = Outcome::skipped;
    has_failure = kind == "failure" || kind == "error";
    if (has_failure) own = failed_attempt(child, test);
  }
  own.seconds = seconds_of(test);
  attempts.insert(attempts.end(), reruns.begin(), reruns.end());
  attempts.insert(has_failure ? attempts.end() - std::ssize(reruns) : attempts.end(), own);
  for (Attempt& attempt : attempts) {
    if (attempt.seconds == 0) attempt.seconds = own.seconds;  // the best guess for one that has no time of its own
  }
  return attempts;
}

std::string junit_case_name(pugi::xml_node test) {
  const std::string name(trim(test.attribute("name").value()));
  std::string group(trim(test.attribute("classname").value()));
  if (name.empty()) return group;
  // CTest repeats the name as the class.
  return group.empty() || group == name ? name : group + "." + name;
}

void collect_junit_cases(pugi::xml_node suite, const fs::path& path, JunitFile& file) {
  // GoogleTest dates what did not run to 1970.
  const auto started = parse_time(suite.attribute("timestamp").value());
  if (started > seconds_per_day && (!file.started || started < file.started)) file.started = started;
  for (const pugi::xml_node child : suite.children()) {
    if (local_name(child) == "testsuite" || local_name(child) == "testsuites") collect_junit_cases(child, path, file);
    if (local_name(child) != "testcase") continue;
    const std::string name = junit_case_name(child);
    if (name.empty()) throw Error("cannot read " + path.string() + ": a <testcase> has no name");
    const std::string origin = std::string(suite.attribute("name").value()) + " " + child.attribute("file").value();
    file.cases.push_back({name, std::string(trim(origin)), attempts_within(child)});
  }
}

}  // namespace

JunitFile read_junit_file(const fs::path& path) {
  const pugi::xml_document document = read_xml_file(path);
  const std::string root(local_name(document.document_element()));
  if (root != "testsuites" && root != "testsuite") {
    throw Error(path.string() + " is not JUnit XML: its root is <" + root + ">, not <testsuites> or <testsuite>");
  }
  JunitFile file;
  collect_junit_cases(document, path, file);
  return file;
}

}  // namespace flakecov
