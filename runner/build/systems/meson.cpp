#include "runner/build/systems/build_system.h"
#include "runner/build/systems/shims.h"

namespace flakecov {
namespace {

class Meson : public BuildSystem {
 public:
  Meson(const Settings& settings, const StateFolder& state)
      : settings_(settings), state_(state), environment_(shim_environment(state)) {}

  std::string name() const override { return "meson"; }

  void configure(const StepRunner& run, bool again) override {
    require_program("meson");
    require_program("ninja");
    Words options = settings_.configure_args;
    for (const char* variable : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS"}) {
      options.push_back(environment_value(variable));
    }
    // Meson would keep the old compilers and options.
    if (!is_configured_as(state_.path() / "meson-options", options))
      fs::remove_all(settings_.build_dir / "meson-private");
    const bool is_set_up = fs::exists(settings_.build_dir / "meson-private/coredata.dat");
    // Meson has no globs, so Ninja knows when it must run again. It is run here only so that its reads can be watched.
    if (is_set_up && !(again && settings_.trust_base)) return;
    Words words{"meson", "setup", settings_.build_dir, settings_.source_dir};
    if (is_set_up) words.emplace_back("--reconfigure");
    append(words, settings_.configure_args);
    run({words, settings_.source_dir, environment_});
  }

  std::string toolchain() const override {
    std::string type;
    const std::string options = read_file(settings_.build_dir / "meson-info/intro-buildoptions.json");
    for (const Json& option : Json::parse(options)) {
      if (option.at("name") == "buildtype") type = option.at("value");
    }
    return usual_compilers() + ", " + type;
  }

  Command build_command() const override {
    Command command{{"ninja", "-C", settings_.build_dir}, settings_.source_dir, environment_};
    if (settings_.jobs > 0) command.words.push_back("-j" + std::to_string(settings_.jobs));
    append(command.words, settings_.build_args);
    append(command.words, {"all", "meson-test-prereq"});
    return command;
  }

  bool is_bookkeeping(const std::string& name) const override {
    return name.starts_with("meson-") || name.starts_with(".ninja_") || name == "build.ninja";
  }

 private:
  const Settings& settings_;
  const StateFolder state_;
  const Environment environment_;
};

}  // namespace

std::unique_ptr<BuildSystem> open_meson(const Settings& settings, const StateFolder& state) {
  if (!fs::exists(settings.source_dir / "meson.build")) return nullptr;
  return std::make_unique<Meson>(settings, state);
}

}  // namespace flakecov
