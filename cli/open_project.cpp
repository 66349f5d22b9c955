#include "cli/open_project.h"

#include "support/error.h"

namespace flakecov {
namespace {

Store check_and_open_store(const Settings& settings) {
  if (settings.trust_base && settings.base.empty()) {
    throw Error("--trust-base needs --base REV: name the commit at which every test passes");
  }
  const Repository repository(settings.root);
  if (!settings.base.empty()) repository.resolve(settings.base);
  if (!fs::is_directory(settings.source_dir) || !is_within(settings.source_dir, repository.root())) {
    throw Error("--source-dir must be a folder of the repository at " + repository.root().string());
  }
  // All that lies in the build folder is left out of the change.
  if (is_within(settings.source_dir, settings.build_dir)) {
    throw Error("--build-dir " + settings.build_dir.string() +
                " holds the project's sources. Name a folder of its own");
  }
  return open_store(settings);
}

}  // namespace

OpenProject::OpenProject(const Settings& settings)
    : store(check_and_open_store(settings)), workspace(settings, store, progress) {}

}  // namespace flakecov
