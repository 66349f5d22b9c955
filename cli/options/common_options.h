// The options that several commands share.
#pragma once

#include "cli/options/option.h"
#include "runner/settings.h"

namespace flakecov {

// --build-dir and --store.
void add_location_options(Options& options, Settings& settings);

// The base, and how to configure and build, with -j.
void add_build_options(Options& options, Settings& settings);

// Which tests run, and how: -- COMMAND, --test-arg and --shard.
void add_suite_options(Options& options, Settings& settings);

// What happens to a failure: --allow, retries and infrastructure.
void add_verdict_options(Options& options, Settings& settings);

// --json FILE, for the command line only. Write the file with write_output().
Option& add_json_option(Options& options, fs::path& target);

}  // namespace flakecov
