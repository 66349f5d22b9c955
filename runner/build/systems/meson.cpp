#include "runner/build/systems/build_system.h"
#include "runner/build/systems/shims.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

class Meson : public BuildSystem {
 public:
  Meson(const Settings& settings, const StateFolder& state)
      : settings_(settings), environment_(shim_environment(state)) {
    note_secrets(split(try_read_file(settings.build_dir / "meson-private/cmd_line.txt").value_or(""), '\n'));
  }

  std::string name() const override { return "meson"; }

  void configure(const StepRunner& run, bool again) override {
    require_program("meson");
    require_program("ninja");
    const bool is_set_up = fs::exists(cache_file());
    if (is_set_up && !again) return;
    Words words{"meson", "setup", settings_.build_dir, settings_.source_dir};
    if (is_set_up) words.emplace_back("--reconfigure");
    append(words, settings_.configure_args);
    run({words, settings_.source_dir, environment_});
  }

  fs::path cache_file() const override { return settings_.build_dir / "meson-private/coredata.dat"; }
  void reset_cache() override { fs::remove_all(cache_file().parent_path()); }

  // Meson has no globs.
  bool notices_new_files() const override { return true; }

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

 private:
  const Settings& settings_;
  const Environment environment_;
};

}  // namespace

std::unique_ptr<BuildSystem> open_meson(const Settings& settings, const StateFolder& state) {
  if (!fs::exists(settings.source_dir / "meson.build")) return nullptr;
  return std::make_unique<Meson>(settings, state);
}

}  // namespace flakecov
