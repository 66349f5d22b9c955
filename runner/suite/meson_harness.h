// Meson's list of tests lacks should_fail, test set-ups and more, which it keeps as Python objects. Its command line
// picks tests only by patterns, and takes no wrapper beside a set-up's. So `meson test` is run through a script, in
// Meson's own interpreter, that describes the tests or runs those at given positions.
#pragma once

#include "runner/suite/driver.h"
#include "support/json.h"

namespace flakecov {

// A command that gives the script the request, with the user's arguments. Its files are put into `folder`.
//
//   {"description": FILE}   writes {"tests": [...], "options": [...]} there
//   {"positions": [...], "launcher": [...], "logbase": PATH, "jobs": N}   runs tests, each logged as "NAME #POSITION"
Words meson_harness_words(const DriverContext& context, const fs::path& folder, const Json& request);

}  // namespace flakecov
