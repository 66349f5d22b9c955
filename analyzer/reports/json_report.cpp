#include "analyzer/reports/digest.h"
#include "analyzer/reports/json_text.h"
#include "support/installation.h"

namespace flakecov {
namespace {

template <class Enum>
Json name_or_null(const std::optional<Enum>& value) {
  return value ? Json(name_of(*value)) : Json();
}

Json ids_as_json(const std::vector<TestId>& ids) {
  Json list = Json::array();
  for (const TestId& id : ids) list.push_back({{"name", id.name}, {"program", text_or_null(id.program)}});
  return list;
}

}  // namespace

std::string json_text(Json report) {
  report["schema"] = 1;
  report["version"] = version();
  if (!report.contains("tests")) report["tests"] = Json::array();
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json test_as_json(const TestResult& test) {
  Json attempts = Json::array();
  for (const Attempt& attempt : test.attempts) {
    attempts.push_back({{"outcome", name_of(attempt.outcome)},
                        {"seconds", attempt.seconds},
                        {"strategy", text_or_null(attempt.strategy)},
                        {"message", attempt.message},
                        {"output", attempt.output},
                        {"infrastructure", attempt.infrastructure}});
  }
  return {{"name", test.id.name},
          {"program", text_or_null(test.id.program)},
          {"outcome", name_of(test.outcome)},
          {"verdict", name_or_null(test.verdict)},
          {"blocking", test.blocking},
          {"reason", test.reason},
          {"remedy", test.remedy},
          {"doubt", text_or_null(test.doubt_code)},
          {"changes", by_importance(test.changes)},
          {"indirect_changes", by_importance(test.indirect)},
          {"attempts", std::move(attempts)},
          {"at_base", name_or_null(test.at_base)},
          {"if_failed", name_or_null(test.if_failed)},
          {"confirms_failure", test.confirms_failure},
          {"rerun", text_or_null(test.rerun)},
          {"sanitizer_report", text_or_null(test.sanitizer_report)},
          {"notes", test.notes}};
}

std::string json_report(const Report& report) {
  const Run& run = report.run;
  Json json = {{"exit_status", report.exit_status},
               {"error", text_or_null(report.error)},
               {"commit", text_or_null(run.commit)},
               {"branch", text_or_null(run.branch)},
               {"dirty", run.dirty},
               {"complete", run.complete},
               {"configuration", run.configuration},
               {"base", text_or_null(run.base)},
               {"base_distance", run.base_distance < 0 ? Json() : Json(run.base_distance)},
               {"shard", run.shard},
               {"shard_count", run.shard_count},
               {"started", run.started},
               {"build_seconds", run.build_seconds},
               {"test_seconds", run.test_seconds},
               {"changes", run.changes},
               {"untested_changes", run.untested_changes},
               {"newly_skipped", ids_as_json(run.newly_skipped)},
               {"vanished", ids_as_json(run.vanished)},
               {"notes", run.notes}};
  for (const TestResult* test : reported_tests(run)) json["tests"].push_back(test_as_json(*test));
  return json_text(std::move(json));
}

}  // namespace flakecov
