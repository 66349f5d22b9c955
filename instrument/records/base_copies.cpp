#include "instrument/records/base_copies.h"

namespace flakecov {

BaseCopies base_copies(const Session& session, const StateFolder& state,
                       const std::map<std::string, std::string>& generated) {
  const auto copy_of = [&](const std::string& hash) {
    return hash.empty() ? fs::path() : state.base_contents() / hash;
  };
  BaseCopies copies;
  for (const auto& [path, file] : session.changed) {
    if (!file.symlink) copies[path] = copy_of(file.base_hash);
  }
  for (const auto& [path, hash] : generated) {
    if (!session.changed.contains(path)) copies[path] = copy_of(hash);
  }
  return copies;
}

void serve_base_copies(const BaseCopies& copies, Redirection& redirection) {
  for (const auto& [path, copy] : copies) {
    const auto text = copy.empty() ? std::nullopt : try_read_file(copy);
    text ? redirection.serve(path, *text) : redirection.hide(path);
  }
}

}  // namespace flakecov
