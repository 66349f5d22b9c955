#include "runner/build/made_files.h"

#include "support/hash.h"

namespace flakecov {

std::set<std::string> files_in_build_folder(const fs::path& build_dir, const StateFolder& state,
                                            const BuildSystem& system) {
  std::set<std::string> files;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(build_dir, fs::directory_options::skip_permission_denied, unreadable),
       end;
       entry != end; entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (entry->path() == state.path() || name == ".git" || system.is_bookkeeping(name)) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || entry->is_regular_file()) {
      files.insert(entry->path());
    }
  }
  return files;
}

std::set<std::string> binaries_in_folder(const fs::path& folder) {
  std::set<std::string> binaries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (is_binary_product(entry.path())) binaries.insert(entry.path());
  }
  return binaries;
}

Leftovers::Leftovers(fs::path record)
    : record_(std::move(record)), stamps_(load_record<decltype(stamps_)>(record_).value_or(decltype(stamps_){})) {}

bool Leftovers::contains(const std::string& path) const {
  const auto known = stamps_.find(path);
  return known != stamps_.end() && known->second == file_stamp(path);
}

void Leftovers::add(const Words& written, const Session& session) {
  if (written.empty()) return;
  for (const std::string& path : written) {
    if (session.is_ours(path)) stamps_[path] = file_stamp(path);
  }
  std::erase_if(stamps_, [&](const auto& entry) { return entry.second.empty() || !contains(entry.first); });
  save_record(record_, stamps_);
}

PathHashes hash_made_files(const std::set<std::string>& files, const BuildRecords& records, const Leftovers* leftovers,
                           FileHashes& hashes) {
  PathHashes made;
  for (const std::string& file : files) {
    if (records.is_output(file) || file.ends_with(".a") || file.ends_with(".d") ||
        (leftovers != nullptr && leftovers->contains(file)))
      continue;
    if (!fs::is_symlink(file)) {
      made[file] = hashes.portable(file);
    } else if (!records.is_output(real_path(file))) {
      made[file] = "link to " + fs::read_symlink(file).string();
    }
  }
  // A copy of a program is known by its contents, when it runs.
  std::set<std::string> programs;
  for (const BuiltLink& link : records.links()) programs.insert(hashes.exact(link.output));
  std::erase_if(made, [&](const auto& file) {
    return is_binary_product(file.first) && programs.contains(hashes.exact(file.first));
  });
  return made;
}

}  // namespace flakecov
