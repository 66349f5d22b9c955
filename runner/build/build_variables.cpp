#include "runner/build/build_variables.h"

#include <unistd.h>

#include <algorithm>

#include "runner/file_kinds.h"
#include "support/hash.h"

namespace flakecov {
namespace {

struct BuildVariables {
  std::string commit;
  std::map<std::string, std::string> hashes;
};
FLAKECOV_RECORD(BuildVariables, commit, hashes)

std::map<std::string, std::string> hash_environment() {
  std::map<std::string, std::string> hashes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string assignment = *entry;
    hashes[assignment.substr(0, assignment.find('='))] = hash_text(assignment);
  }
  for (const char* shells_own : {"_", "PWD", "OLDPWD", "SHLVL"}) hashes.erase(shells_own);
  return hashes;
}

}  // namespace

bool change_has_set_variable(const fs::path& record, const Repository& repository, WorkTree& tree) {
  const BuildVariables now{repository.head(), hash_environment()};
  const auto then = load_record<BuildVariables>(record);
  save_record(record, now);
  if (!then || then->hashes == now.hashes) return false;
  if (!repository.try_resolve(then->commit)) return true;
  const bool any_is_gone =
      std::ranges::any_of(then->hashes, [&](const auto& variable) { return !now.hashes.contains(variable.first); });
  return std::ranges::any_of(tree.changes_since(then->commit).files, [&](const ChangedFile& file) {
    if (is_code_or_document(file.path)) return false;
    const std::string text = try_read_file(repository.root() / file.path).value_or("");
    return any_is_gone || std::ranges::any_of(now.hashes, [&](const auto& variable) {
             const auto old = then->hashes.find(variable.first);
             return (old == then->hashes.end() || old->second != variable.second) && contains(text, variable.first);
           });
  });
}

}  // namespace flakecov
