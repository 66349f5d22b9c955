#include "analyzer/history/stats_report.h"

#include <cmath>

#include "analyzer/history/calendar.h"
#include "analyzer/rate_interval.h"
#include "analyzer/reports/json_text.h"
#include "support/text.h"

namespace flakecov {
namespace {

double to_six_places(double value) { return std::round(value * 1e6) / 1e6; }

Json block_chance_json(const BlockChance& chance) {
  return {{"no_retry", chance.no_retry}, {"one_retry", chance.one_retry}, {"flakecov", chance.flakecov}};
}

// A spreadsheet would run a cell that starts like a formula, even a quoted one.
std::string csv_text(const std::string& text) {
  const std::string guarded = !text.empty() && contains("=+-@\t\r", text.substr(0, 1)) ? "'" + text : text;
  return guarded.find_first_of(",;\"\r\n") == std::string::npos ? guarded
                                                                : '"' + replace_all(guarded, "\"", "\"\"") + '"';
}

}  // namespace

Json metrics_json(const TestMetrics& test) {
  const RateInterval interval = rate_interval(test.flakes(), test.runs);
  Json json;
  json["name"] = test.id.name;
  json["program"] = text_or_null(test.id.program);
  json["runs"] = test.runs;
  json["reliability"] = to_six_places(test.reliability());
  json["stability"] = to_six_places(test.stability());
  json["severity"] = std::round(test.severity * 100) / 100;
  json["priority"] = test.priority ? Json(*test.priority) : Json();
  json["state"] = name_of(test.state);
  json["would_be"] = name_of(test.would_be);
  json["clean_runs_needed"] = test.clean_runs_needed;
  json["flakes"] = test.flakes();
  json["proven_flakes"] = test.proven_flakes;
  json["failures"] = test.broken;
  json["infrastructure_failures"] = test.infrastructure;
  json["flake_rate"] = to_six_places(test.flake_rate());
  json["flake_rate_low"] = to_six_places(interval.low);
  json["flake_rate_high"] = to_six_places(interval.high);
  json["retry_seconds"] = to_six_places(test.retry_seconds);
  json["trend"] = to_six_places(test.trend);
  json["last_failure"] = test.last_failure ? Json(format_time(*test.last_failure)) : Json();
  json["began_to_flake"] = !test.onset ? Json()
                                       : Json{{"after", test.onset->last_clean},
                                              {"by", test.onset->first_flake},
                                              {"time", format_time(test.onset->time)}};
  json["quarantine"] = !test.quarantine ? Json()
                                        : Json{{"reason", test.quarantine->reason},
                                               {"owner", test.quarantine->owner},
                                               {"expires", test.quarantine->expires}};
  Json& groups = json["failure_groups"] = Json::array();
  for (const MessageGroup& group : test.groups) {
    groups.push_back({{"message", group.message},
                      {"count", group.count},
                      {"first_seen", format_time(group.first_seen)},
                      {"last_seen", format_time(group.last_seen)},
                      {"last_run", group.last_run}});
  }
  Json& changes = json["gate_changes"] = Json::array();
  for (const GateChange& change : test.gate_changes) {
    changes.push_back({{"time", format_time(change.time)}, {"state", change.state}, {"reason", change.reason}});
  }
  return json;
}

Json alerts_json(const std::vector<Alert>& alerts) {
  Json list = Json::array();
  for (const Alert& alert : alerts) {
    list.push_back({{"kind", alert.kind}, {"test", alert.test}, {"message", alert.message}});
  }
  return list;
}

Json suite_json(const Stats& stats) {
  Json contributors = Json::array();
  for (const size_t index : stats.contributors) {
    const TestMetrics& test = stats.tests[index];
    contributors.push_back({{"name", test.id.name},
                            {"program", text_or_null(test.id.program)},
                            {"block_chance", block_chance_json(block_chance_of(test))}});
  }
  return {{"time", format_time(stats.now)},
          {"window_days", stats.window_days},
          {"runs", stats.runs},
          {"older_runs", stats.older_runs},
          {"suite",
           {{"block_chance", block_chance_json(stats.block_chance)},
            {"contributors", contributors},
            {"retry_seconds", to_six_places(stats.retry_seconds)}}},
          {"alerts", alerts_json(stats.alerts)}};
}

Json stats_json(const Stats& stats) {
  Json report = suite_json(stats);
  Json& tests = report["tests"] = Json::array();
  for (const TestMetrics& test : stats.tests) tests.push_back(metrics_json(test));
  return report;
}

std::string stats_csv(const Stats& stats) {
  const Words columns = {"name",          "program",     "runs",       "reliability",    "stability",
                         "severity",      "priority",    "state",      "would_be",       "flakes",
                         "proven_flakes", "failures",    "flake_rate", "flake_rate_low", "flake_rate_high",
                         "retry_seconds", "last_failure"};
  std::string csv = join(columns, ",") + "\r\n";
  for (const TestMetrics& test : stats.tests) {
    const Json fields = metrics_json(test);
    Words cells;
    for (const std::string& column : columns) {
      const Json& value = fields[column];
      cells.push_back(value.is_string() ? csv_text(value.get<std::string>()) : value.is_null() ? "" : value.dump());
    }
    csv += join(cells, ",") + "\r\n";
  }
  return csv;
}

}  // namespace flakecov
