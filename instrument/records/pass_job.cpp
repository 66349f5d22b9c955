#include "instrument/records/pass_job.h"

#include "support/installation.h"
#include "support/process.h"

namespace flakecov {

void to_json(Json& json, const PassRequest& request) {
  json = {{"state", request.state},
          {"changed_inputs", request.changed_inputs},
          {"everything_differs", request.everything_differs},
          {"reason", request.reason},
          {"has_floor", request.has_floor},
          {"only_explains", request.only_explains}};
  if (request.base) json["base"] = *request.base;
  if (request.head) json["head"] = *request.head;
}

void from_json(const Json& json, PassRequest& request) {
  json.at("state").get_to(request.state);
  json.at("changed_inputs").get_to(request.changed_inputs);
  json.at("everything_differs").get_to(request.everything_differs);
  json.at("has_floor").get_to(request.has_floor);
  json.at("only_explains").get_to(request.only_explains);
  json.at("reason").get_to(request.reason);
  if (json.contains("base")) request.base = json["base"].get<Unit>();
  if (json.contains("head")) request.head = json["head"].get<Unit>();
}

PassRequest request_for(const Unit& unit, const UnitChange& change, const Session& session, const StateFolder& state) {
  PassRequest request{.state = state.path(), .base = change.base, .head = unit};
  for (const auto& [path, hash] : change.inputs) {
    if (!session.changed.contains(path)) request.changed_inputs[path] = hash;
  }
  request.everything_differs = change.codegen_differs || change.follows_changed_link;
  request.reason = {session.display_path(unit.source), 0, "flags",
                    change.codegen_differs ? "it is compiled with other flags" : "it reads through a changed link"};
  request.has_floor = may_compare_machine_code(unit, change);
  return request;
}

bool can_run_pass() {
  // The loader then only lists the libraries, which is much quicker than loading them.
  const ProcessResult listed =
      run_process({{installed_helper("flakecov-pass")}, {}, {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LC_ALL", "C"}}});
  return listed.exit_code != 127 && !contains(listed.output, "not found");
}

PassResult run_pass(const PassRequest& request) {
  const TemporaryFolder folder;
  const fs::path question = folder.path() / "request";
  const fs::path answer = folder.path() / "result";
  save_record(question, request);
  const ProcessResult done = run_process({{installed_helper("flakecov-pass"), question, answer}});
  if (auto result = load_record<PassResult>(answer); result && done.ok()) return std::move(*result);

  const std::string source = fs::path((request.head ? request.head : request.base)->source).filename();
  const Words lines = split(done.output, '\n');
  PassResult failed;
  failed.findings.doubts.insert({"pass-failed",
                                 "the comparison of " + source + " with its base failed: " +
                                     (lines.empty() ? "exit status " + std::to_string(done.exit_code) : lines.front()),
                                 "Run `flakecov doctor`; if it finds nothing, this is a fault in flakecov."});
  return failed;
}

}  // namespace flakecov
