#include <fmt/core.h>

#include <array>

#include "analyzer/reports/json_text.h"
#include "analyzer/reports/printable.h"
#include "cli/doctor/checks.h"
#include "cli/options/common_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "support/error.h"

namespace flakecov {
namespace {

class DoctorCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Check the set-up, and say how to mend what is wrong",
            "It looks at the installation, the repository, the build system, the compilers, the store, the base and "
            "the test frameworks, and changes none of them. The exit status is 2 if `flakecov run` would fail.",
            {{"CXX=clang++ flakecov doctor --base origin/main", "Check the set-up of such a run"}}};
  }

  void declare(Options& options) override {
    add_build_options(options, settings);
    add_json_option(options, json_);
  }

  int run(Terminal& terminal) override {
    constexpr std::array names = {"ok", "warning", "problem"};
    constexpr std::array tones = {Tone::good, Tone::warning, Tone::bad};
    size_t problems = 0;
    Json checks = Json::array();
    for (const Diagnosis& diagnosis : diagnose(settings)) {
      const auto level = static_cast<size_t>(diagnosis.health);
      problems += diagnosis.health == Health::problem ? 1 : 0;
      terminal.line({{fmt::format("{:9}", names.at(level)), tones.at(level)},
                     {fmt::format("{:14}", diagnosis.topic), Tone::strong},
                     diagnosis.finding});
      terminal.paragraph(std::string(9 + 14, ' '), diagnosis.remedy);
      checks.push_back({{"topic", diagnosis.topic},
                        {"health", names.at(level)},
                        {"finding", diagnosis.finding},
                        {"remedy", diagnosis.remedy}});
    }
    terminal.line();
    terminal.line({problems == 0 ? "Ready for: flakecov run" : counted(problems, "problem") + " to mend."});
    write_output(json_, json_text({{"checks", checks}}));
    return static_cast<int>(problems == 0 ? ExitStatus::ok : ExitStatus::usage);
  }

  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace flakecov
