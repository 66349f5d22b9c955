// What compiles and links share in running the user's compiler.
#pragma once

#include "instrument/command/compiler_command.h"
#include "support/process.h"

namespace flakecov {

void print_to(std::FILE* stream, std::string_view text);

// Dies of the signal that the compiler died of, as the build system expects.
int exit_status_of(const ProcessResult& result);

// The command as it was given. Run `silently`, it shows its diagnostics only if it fails.
int run_as_given(const CompilerCommand& command, const Environment& environment, bool silently);

// With other arguments, and without launchers: a cache or a remote compiler would not see the files that we serve.
// Captures the diagnostics.
ProcessResult run_compiler(const CompilerCommand& command, const Words& arguments, const Environment& environment,
                           const fs::path& output_file = {});

}  // namespace flakecov
