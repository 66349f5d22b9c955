// Carries out a plan of retries, under the conditions of its strategy.
#pragma once

#include "runner/judge/retry_plan.h"

namespace flakecov {

// Adds a sentence to `notes` if the reset command fails.
std::vector<Trial> run_retries(const Settings& settings, const BuiltProject& project, const BaseView& base,
                               Suite& suite, const RetryPlan& plan, Words& notes);

}  // namespace flakecov
