#include "instrument/wrapper/compiler_run.h"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "instrument/command/depfile.h"
#include "instrument/command/response_file.h"
#include "instrument/wrapper/link_trace.h"
#include "instrument/wrapper/listener.h"
#include "instrument/wrapper/probed_text.h"
#include "support/installation.h"

namespace flakecov {
namespace {

void print_to(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

int exit_status_of(const ProcessResult& result) {
  if (result.signal != 0 && pending_interrupt() == 0) {
    std::signal(result.signal, SIG_DFL);
    std::raise(result.signal);
  }
  return result.exit_code;
}

std::string first_error(const std::string& output) {
  const Words lines = split(output, '\n');
  const auto error = std::ranges::find_if(lines, [](const std::string& line) { return contains(line, "error"); });
  return error == lines.end() ? "the compiler did not read the rewritten text" : *error;
}

// The C library's and the compiler's, as libtool names them on a link line.
bool is_start_up_file(const fs::path& file) {
  constexpr std::string_view stems[] = {"crt0",      "crt1",      "crti",   "crtn",    "crtbegin",
                                        "crtbeginS", "crtbeginT", "crtend", "crtendS", "crtfastmath"};
  return std::ranges::count(stems, file.stem().native()) > 0;
}

// Our objects go after the user's own, whose copies of inline functions must win, and before the libraries.
size_t place_for_objects(const std::vector<Argument>& arguments) {
  std::optional<size_t> after_objects;
  std::optional<size_t> first_input;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    if (argument.role != Role::source && argument.role != Role::link_input) continue;
    const fs::path file = argument.value;
    if (!first_input) first_input = i;
    if (argument.role == Role::source || (file.extension() == ".o" && !is_start_up_file(file))) {
      after_objects = i + 1;
    }
  }
  return after_objects.value_or(first_input.value_or(0));
}

}  // namespace

int CompilerRun::run(const PassResult& probing) {
  doubt_.reset();
  if (command_.links()) return link_with_runtime(probing);
  const auto status = probing.insertions.empty() ? std::nullopt : compile_probed(probing, {});
  return status ? *status : run_plain(diagnostics_shown_);
}

int CompilerRun::run_again(const PassResult& probing) {
  diagnostics_shown_ = true;
  return run(probing);
}

int CompilerRun::compile_into_sections() const {
  if (records_.front().unit.kind == UnitKind::assembly) return run_plain(false);
  const Command command{command_.words_with({"-ffunction-sections", "-fdata-sections"}), {}, environment_};
  const ProcessResult result = run_process(command, {.capture = Capture::errors});
  if (!result.ok() && pending_interrupt() == 0) return run_plain(false);
  print_to(stderr, result.output);
  return result.exit_code;
}

int CompilerRun::link_with(Words objects, Environment environment, bool is_repeated) {
  extra_objects_ = std::move(objects);
  extra_environment_ = std::move(environment);
  return is_repeated ? run_again({}) : run({});
}

int CompilerRun::run_plain(bool silently) const {
  const ProcessResult result =
      run_process({command_.words(), {}, environment_}, {.capture = silently ? Capture::errors : Capture::nothing});
  if (!result.ok()) print_to(stderr, result.output);
  return exit_status_of(result);
}

ProcessResult CompilerRun::compile_original(const Unit& unit, const char* stage, Capture capture) const {
  const TemporaryFolder folder;
  Words words{command_.compiler(), stage, "-o", folder.path() / "unit.s"};
  append(words, command_.arguments_for(unit));
  return run_process({words}, {.capture = capture});
}

// Probes can move a warning's column, and added braces can silence one. Parsing is enough to show that neither
// happened, unless some warning came from the optimiser.
bool CompilerRun::original_parses_with(const std::string& diagnostics) const {
  std::string drawn;
  for (const UnitRecord& record : records_) {
    const ProcessResult result = compile_original(record.unit, "-fsyntax-only", Capture::errors);
    if (!result.ok()) return false;
    drawn += result.output;
  }
  return drawn == diagnostics;
}

// Shows the diagnostics of the original sources, given what came of the probed ones.
int CompilerRun::show_diagnostics(const ProcessResult& probed) const {
  if (probed.ok() && original_parses_with(probed.output)) {
    print_to(stderr, probed.output);
    return 0;
  }
  for (const UnitRecord& record : records_) {
    const ProcessResult result = compile_original(record.unit, "-S", Capture::nothing);
    if (!result.ok()) {
      fs::remove(record.unit.output);
      return exit_status_of(result);
    }
  }
  return 0;
}

Words CompilerRun::arguments_with(const Additions& additions) const {
  Words words;
  const std::vector<Argument>& arguments = command_.arguments();
  const size_t place = place_for_objects(arguments);
  for (size_t i = 0; i <= arguments.size(); ++i) {
    if (i == place) {
      for (const std::string& object : additions.objects) append(words, {"-Xlinker", object});
    }
    if (i < arguments.size() && (additions.insertions == nullptr || arguments[i].role != Role::precompiled)) {
      append(words, arguments[i].words);
    }
  }
  if (additions.no_warnings) words.emplace_back("-w");
  if (command_.links()) append(words, link_trace_flags());
  return words;
}

// Launchers are left out: a cache or a remote compiler would not see the rewritten text, and links gain nothing by
// them.
ProcessResult CompilerRun::run_with(const Additions& additions) {
  const TemporaryFolder folder;
  Command command{{command_.compiler()}, {}, environment_};
  command.environment.insert(extra_environment_.begin(), extra_environment_.end());
  Words arguments;
  std::optional<Redirection> redirection;
  if (additions.insertions != nullptr) {
    Words sources;
    for (const UnitRecord& record : records_) {
      if (record.unit.kind == UnitKind::source) sources.push_back(record.unit.source);
    }
    serve_probed_text(redirection.emplace(), *additions.insertions, sources);
    command.environment.merge(redirection->environment());
    const bool needs_symbols = command_.has_flag("-flto") || command_.has_flag("-fsanitize");
    write_file(folder.path() / prelude_name, prelude_text(*additions.insertions, needs_symbols));
    arguments = {"-include", folder.path() / prelude_name};
  }
  append(arguments, arguments_with(additions));
  if (constexpr size_t long_command = 100'000; join(arguments, " ").size() > long_command) {
    write_file(folder.path() / "arguments", response_file_text(arguments));
    arguments = {"@" + (folder.path() / "arguments").string()};
  }
  append(command.words, arguments);

  const fs::path trace = command_.links() ? folder.path() / "trace" : fs::path();
  ProcessResult result = run_process(command, {.capture = Capture::errors, .output_file = trace});
  if (additions.insertions != nullptr) tidy_depfiles();
  if (command_.links() && result.ok()) {
    print_to(stdout, read_link_trace(read_file(trace), additions.objects, link_));
    link_.observed = true;
  }
  return result;
}

void CompilerRun::tidy_depfiles() const {
  for (const UnitRecord& record : records_) {
    const auto depfile = command_.depfile(record.unit);
    if (const auto text = depfile ? try_read_file(*depfile) : std::nullopt) {
      write_file(*depfile, depfile_without(*text, prelude_name));
    }
  }
}

// The step's exit status, or nothing if the probes must be given up.
std::optional<int> CompilerRun::compile_probed(const PassResult& probing, Additions additions) {
  additions.insertions = &probing.insertions;
  additions.no_warnings = diagnostics_shown_;
  ProcessResult result = run_with(additions);
  const bool may_hide_error = probing.reshapes_statements && command_.has_flag("-Werror");
  if (!diagnostics_shown_ && pending_interrupt() == 0 && (!result.ok() || !result.output.empty() || may_hide_error)) {
    diagnostics_shown_ = true;
    if (const int status = show_diagnostics(result); status != 0) return status;
    additions.no_warnings = true;
    if (!result.ok()) result = run_with(additions);
  }
  // A stripped program has lost the name, but no cache stands behind a link.
  if (result.ok() && (command_.links() || contains(read_file(records_.front().unit.output), probed_symbol))) return 0;
  doubt_ = {"probes-rejected",
            session_.display_path(records_.front().unit.source) +
                " does not compile with probes: " + first_error(result.output),
            "Name the real compiler, not a script that hides a cache; otherwise this is a fault in flakecov."};
  return std::nullopt;
}

int CompilerRun::link_with_runtime(const PassResult& probing) {
  link_ = describe_link(command_);
  const std::string runtime = installed_helper("flakecov-runtime.o");
  const std::string bounds = installed_helper("flakecov-bounds.o");
  std::vector<Words> choices{Words{runtime, bounds}};
  if (const auto listener = listener_for(command_, records_, session_, state_)) {
    choices.insert(choices.begin(), Words{*listener, runtime, bounds});
  }
  for (Words& objects : choices) append(objects, extra_objects_);
  for (const Words& objects : probing.insertions.empty() ? std::vector<Words>{} : choices) {
    doubt_.reset();
    if (const auto status = compile_probed(probing, {.objects = objects})) return *status;
  }
  for (const Words& objects : choices) {
    if (const ProcessResult result = run_with({.objects = objects}); result.ok()) {
      if (!diagnostics_shown_) print_to(stderr, result.output);
      return 0;
    }
  }
  link_.observed = false;
  return run_plain(false);
}

}  // namespace flakecov
