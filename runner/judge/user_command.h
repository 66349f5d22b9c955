// The shell commands that a team gives for looking after its environment.
#pragma once

#include "support/files.h"

namespace flakecov {

// Empty if it succeeded, and else how it failed, with secrets masked: "exited with 1: no database". At the time limit
// it is stopped with all that it started. What it leaves running before then, such as a server, lives on.
std::string run_user_command(const std::string& command, const fs::path& folder, int timeout_seconds);

}  // namespace flakecov
