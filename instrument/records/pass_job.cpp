#include "instrument/records/pass_job.h"

#include "support/installation.h"
#include "support/process.h"

namespace flakecov {

void to_json(Json& json, const PassRequest& request) {
  json = {{"state", request.state},
          {"changed_inputs", request.changed_inputs},
          {"everything_differs", request.everything_differs},
          {"reason", request.reason},
          {"must_parse", request.must_parse}};
  if (request.base) json["base"] = *request.base;
  if (request.head) json["head"] = *request.head;
}

void from_json(const Json& json, PassRequest& request) {
  json.at("state").get_to(request.state);
  json.at("changed_inputs").get_to(request.changed_inputs);
  json.at("everything_differs").get_to(request.everything_differs);
  json.at("must_parse").get_to(request.must_parse);
  json.at("reason").get_to(request.reason);
  if (json.contains("base")) request.base = json["base"].get<Unit>();
  if (json.contains("head")) request.head = json["head"].get<Unit>();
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
