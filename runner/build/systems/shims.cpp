#include "runner/build/systems/shims.h"

#include <algorithm>

#include "instrument/command/compiler_command.h"
#include "support/installation.h"

namespace flakecov {

Environment shim_environment(const StateFolder& state) {
  const fs::path wrapper = installed_program("flakecov-cc");
  Environment environment{{"PATH", state.shims().string() + ":" + environment_value("PATH")}};
  std::set<std::string> names{"flakecov-cc"};
  std::set<fs::path> folders;  // /bin is often /usr/bin
  for (const std::string& folder : split(environment_value("PATH"), ':')) folders.insert(real_path(folder));
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      const std::string name = entry.path().filename();
      if (is_compiler_name(name) ||
          std::ranges::count(launcher_names, name) + std::ranges::count(archiver_names, name) > 0) {
        names.insert(name);
      }
    }
  }
  for (const char* variable : {"CC", "CXX"}) {
    const Words words = split(environment_value(variable), ' ');
    if (words.empty() || fs::path(words.front()).filename() == wrapper.filename()) continue;
    if (contains(words.front(), "/")) {
      environment[variable] = "flakecov-cc " + environment_value(variable);
    } else if (find_program(words.front())) {
      names.insert(words.front());
    }
  }

  fs::create_directories(state.shims());
  for (const fs::directory_entry& shim : fs::directory_iterator(state.shims())) {
    std::error_code no_link;
    if (fs::read_symlink(shim, no_link) != wrapper || names.erase(shim.path().filename()) == 0) fs::remove_all(shim);
  }
  for (const std::string& name : names) fs::create_symlink(wrapper, state.shims() / name);
  return environment;
}

}  // namespace flakecov
