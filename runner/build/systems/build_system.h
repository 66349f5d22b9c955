#pragma once

#include <functional>
#include <memory>

#include "instrument/records/session.h"
#include "runner/settings.h"
#include "support/process.h"

namespace flakecov {

// Runs one step of a build, and throws if it fails.
using StepRunner = std::function<void(const Command&)>;

// Builds a project with flakecov-cc in front of its compilers.
class BuildSystem {
 public:
  virtual ~BuildSystem() = default;

  virtual std::string name() const = 0;

  // With `again` false, a build folder that is set up is left as it is.
  virtual void configure(const StepRunner& run, bool again) = 0;

  // The file in which it remembers options and the results of checks; empty if there is none.
  virtual fs::path cache_file() const { return {}; }
  virtual void reset_cache() {}

  // Whether it need not be configured again merely because files came or went.
  virtual bool notices_new_files() const { return false; }

  // Compilers and build type, once configured.
  virtual std::string toolchain() const = 0;
  virtual Command build_command() const = 0;

  // Whether objects may lie in the source tree, and be rebuilt there behind our back.
  virtual bool builds_anywhere() const { return false; }
};

// Each gives null for a project of another kind.
#define FLAKECOV_BUILD_SYSTEM(name) std::unique_ptr<BuildSystem> open_##name(const Settings&, const StateFolder&);
#include "runner/build/systems/list.def"
#undef FLAKECOV_BUILD_SYSTEM

std::unique_ptr<BuildSystem> open_build_system(const Settings& settings, const StateFolder& state);

// What CC and CXX, or else cc and c++, say of their versions.
std::string usual_compilers();

void require_program(const std::string& name);

}  // namespace flakecov
