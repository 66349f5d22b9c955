#include "runner/build/systems/build_system.h"
#include "runner/build/systems/shims.h"

namespace flakecov {
namespace {

// The user's own build command.
class ShellBuild : public BuildSystem {
 public:
  ShellBuild(const Settings& settings, const StateFolder& state)
      : settings_(settings), environment_(shim_environment(state)) {}

  std::string name() const override { return "command"; }
  void configure(const StepRunner& /*run*/, bool /*again*/) override {}
  std::string toolchain() const override { return usual_compilers(); }

  Command build_command() const override {
    const std::string command = settings_.build_command.empty() ? "true" : settings_.build_command;
    return {{"sh", "-c", command}, settings_.source_dir, environment_};
  }

  bool builds_anywhere() const override { return true; }

 private:
  const Settings& settings_;
  const Environment environment_;
};

}  // namespace

std::unique_ptr<BuildSystem> open_command(const Settings& settings, const StateFolder& state) {
  const bool is_known_kind =
      fs::exists(settings.source_dir / "CMakeLists.txt") || fs::exists(settings.source_dir / "meson.build");
  // A test command such as `make check` may do all the building.
  if (settings.build_command.empty() && (settings.test_command.empty() || is_known_kind)) return nullptr;
  return std::make_unique<ShellBuild>(settings, state);
}

}  // namespace flakecov
