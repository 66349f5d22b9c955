#include "instrument/wrapper/compilation.h"

#include <algorithm>

#include "instrument/command/depfile.h"
#include "instrument/wrapper/probed_text.h"

namespace flakecov {
namespace {

std::string first_error(const std::string& output) {
  const Words lines = split(output, '\n');
  const auto error = std::ranges::find_if(lines, [](const std::string& line) { return contains(line, "error"); });
  return error == lines.end() ? "the compiler did not read the rewritten text" : *error;
}

}  // namespace

int Compilation::run(const PassResult& probing) {
  rejection_.reset();
  const auto probed = probing.insertions.empty() ? std::nullopt : compile_probed(probing);
  const int status = probed ? *probed : compile_own_text();
  diagnostics_shown_ = true;
  return status;
}

Words Compilation::added_flags() const {
  return unit_.kind == UnitKind::assembly || defers_code_to_link(unit_.codegen_flags) ? Words{} : section_flags;
}

int Compilation::compile_own_text() const {
  if (added_flags().empty()) return run_as_given(command_, environment_, diagnostics_shown_);
  const ProcessResult result =
      run_process({command_.words_with(added_flags()), {}, environment_}, {.capture = Capture::errors});
  if (!result.ok() && pending_interrupt() == 0) return run_as_given(command_, environment_, diagnostics_shown_);
  if (!diagnostics_shown_) print_to(stderr, result.output);
  return result.exit_code;
}

// The step's exit status, or nothing if the probes must be given up.
std::optional<int> Compilation::compile_probed(const PassResult& probing) {
  ProcessResult result = run_probed(probing.insertions);
  const bool may_hide_error = probing.reshapes_statements && command_.has_flag("-Werror");
  if (!diagnostics_shown_ && pending_interrupt() == 0 && (!result.ok() || !result.output.empty() || may_hide_error)) {
    diagnostics_shown_ = true;
    if (const int status = show_diagnostics(result); status != 0) return status;
    if (!result.ok()) result = run_probed(probing.insertions);
  }
  if (result.ok() && contains(read_file(unit_.output), probed_symbol)) return 0;
  rejection_ = first_error(result.output);
  return std::nullopt;
}

ProcessResult Compilation::run_probed(const std::set<Insertion>& insertions) const {
  const TemporaryFolder folder;
  Redirection redirection;
  serve_probed_text(redirection, insertions, unit_.source);
  Environment environment = environment_;
  environment.merge(redirection.environment());
  const bool needs_symbols = command_.has_flag("-flto") || command_.has_flag("-fsanitize");
  write_file(folder.path() / prelude_name, prelude_text(insertions, needs_symbols));
  Words arguments{"-include", folder.path() / prelude_name};
  append(arguments, added_flags());
  append(arguments, command_.arguments_without({Role::precompiled}));
  if (diagnostics_shown_) arguments.emplace_back("-w");
  ProcessResult result = run_compiler(command_, arguments, environment);
  const auto depfile = command_.depfile(unit_);
  if (const auto text = depfile ? try_read_file(*depfile) : std::nullopt) {
    write_file(*depfile, depfile_without(*text, prelude_name));
  }
  return result;
}

// Probes can move a warning's column, and added braces can silence one. Parsing the original is enough to show that
// neither happened, unless some warning came from the optimiser.
int Compilation::show_diagnostics(const ProcessResult& probed) const {
  const auto compile_original = [&](const char* stage, Capture capture) {
    const TemporaryFolder folder;
    Words words{command_.compiler(), stage, "-o", folder.path() / "unit.s"};
    append(words, command_.arguments_for(unit_));
    return run_process({words}, {.capture = capture});
  };
  if (probed.ok()) {
    const ProcessResult parsed = compile_original("-fsyntax-only", Capture::errors);
    if (parsed.ok() && parsed.output == probed.output) {
      print_to(stderr, probed.output);
      return 0;
    }
  }
  const ProcessResult compiled = compile_original("-S", Capture::nothing);
  if (!compiled.ok()) fs::remove(unit_.output);
  return exit_status_of(compiled);
}

}  // namespace flakecov
