#include "runner/suite/ctest/listing_cache.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "runner/suite/ctest/variables.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/installation.h"
#include "support/json.h"
#include "support/paths.h"

namespace flakecov {
namespace {

using Touched = std::map<std::string, Access>;

struct KeptListing {
  Touched touched;
  std::string fingerprint;  // of the command, and of those files
  std::string output;
  std::string resource_spec;
};
FLAKECOV_RECORD(KeptListing, touched, fingerprint, output, resource_spec)

// Scripts are written anew by every link, and folders change whenever anything in them does.
std::string state_of_file(const std::string& path, Access access) {
  if (access == Access::read) return hash_file(path) + (fs::exists(path) ? "+" : "");
  return access == Access::look && fs::is_directory(path) ? "folder" : file_stamp(path);
}

std::string fingerprint_of(Words facts, const Touched& touched) try {
  facts.emplace_back(version());
  for (char** variable = environ; *variable != nullptr; ++variable) facts.emplace_back(*variable);
  for (const auto& [path, access] : touched) facts.push_back(state_of_file(path, access));
  return hash_text(encode(facts));
} catch (const fs::filesystem_error&) {
  return "";
}

// What a script can learn without leaving a mark in the trace. A variable's value may also be a secret.
bool asks_the_world(const std::string& script) {
  const std::string text = try_read_file(script).value_or("");
  static constexpr std::array marks{"RANDOM", "TIMESTAMP", "QUERY", "DOWNLOAD", "ENV{", "/proc/", "/sys/", "/dev/"};
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(text, mark); });
}

// Empty if the same files may give another list.
std::optional<Touched> files_behind(const Trace& trace, const Command& command) {
  if (!trace.damage.empty() || !trace.unwatched_programs.empty()) return std::nullopt;
  Touched touched;
  const std::string printer = environment_printer();
  for (const Interval& interval : trace.intervals) {
    for (const auto& [access, path] : interval.files) {
      if (is_within(fs::path(path).lexically_normal(), command.directory.parent_path())) continue;  // our own
      const bool is_other_program =
          access == Access::run && path != command.words[0] && path != printer && !contains(file_name(path), ".so");
      if (is_other_program || modifies(access)) return std::nullopt;
      if (access == Access::miss) touched.try_emplace(path, Access::look);
      if (access == Access::miss) continue;
      Access& known = touched.try_emplace(path, access).first->second;
      if (access == Access::list || known == Access::look) known = access;
    }
  }
  const auto is_unsteady = [](const auto& file) { return file.second == Access::read && asks_the_world(file.first); };
  return std::ranges::any_of(touched, is_unsteady) ? std::nullopt : std::optional(std::move(touched));
}

}  // namespace

ListingResult run_ctest_listing(const DriverContext& context, const Command& command, const std::string& copied) {
  Words facts = command.words;
  facts.push_back(copied);
  for (const auto& [name, value] : command.environment) facts.push_back(value ? name + "=" + *value : name);
  const fs::path record = fs::path(context.project.build_dir) / "Testing/Temporary/flakecov-listing";
  if (auto kept = load_record<KeptListing>(record);
      kept && !kept->fingerprint.empty() && kept->fingerprint == fingerprint_of(facts, kept->touched)) {
    return {.output = std::move(kept->output), .resource_spec = kept->resource_spec};
  }
  const fs::path files = context.launches.fresh_path();
  const Words words = context.launches.launch_words(files, {command.words}, {"-a"});
  ProcessResult result = run_process({words, command.directory, command.environment}, {.capture = Capture::output});
  ListingResult listed{result.ok(), std::move(result.output),
                       try_read_file(command.directory / resource_spec_note).value_or("")};
  const auto touched = files_behind(LaunchFolder::collect(files).trace, command);
  if (!listed.ok || !touched) return listed;
  try {
    save_record(record, KeptListing{*touched, fingerprint_of(facts, *touched), listed.output, listed.resource_spec});
  } catch (const Error& failure) {
    context.progress.note(std::string("The list of tests is not kept: ") + failure.what());
  }
  return listed;
}

}  // namespace flakecov
