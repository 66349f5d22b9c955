#include "runner/build/work_tree.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "runner/build/build_outputs.h"
#include "runner/build/object_file.h"
#include "runner/file_kinds.h"
#include "support/hash.h"

namespace flakecov {

WorkTree::WorkTree(const Settings& settings, const Repository& repository, fs::path cache_dir)
    : repository_(repository),
      record_(cache_dir / ("products-" + hash_text(repository.root().native()))),
      skipped_(settings.outputs),
      products_(load_record<std::set<std::string>>(record_).value_or(std::set<std::string>{})) {
  skipped_.insert(skipped_.end(), {settings.build_dir, std::move(cache_dir), settings.root / ".flakecov"});
  for (const char* suffix : {"", "-journal", "-wal", "-shm"}) skipped_.emplace_back(settings.store.string() + suffix);
  // A report of an earlier call is no edit either.
  std::set<std::string> reports;
  for (const fs::path& output : settings.outputs) {
    if (is_within(output, settings.root)) reports.insert(output);
  }
  add_products(reports);
}

bool WorkTree::is_skipped(const fs::path& path) const {
  return std::ranges::any_of(skipped_, [&](const fs::path& skipped) { return is_within(path, skipped); });
}

bool WorkTree::is_product(const ChangedFile& file) {
  if (!file.untracked || file.status != FileStatus::added) return false;
  const fs::path path = repository_.root() / file.path;
  if (products_.contains(path)) return true;
  const bool is_depfile = path.extension() == ".d" && fs::exists(fs::path(path).replace_extension(".o"));
  return (adopts_ && !users_files_.contains(path)) || is_depfile || is_binary_product(path);
}

ChangeSet WorkTree::changes_since(const std::string& commit) {
  ChangeSet changes = repository_.changes_since(commit, skipped_);
  std::set<std::string> found;
  std::erase_if(changes.files, [&](const ChangedFile& file) {
    const bool drop = is_product(file);
    (drop ? found : users_files_).insert(repository_.root() / file.path);
    return drop;
  });
  add_products(found);
  return changes;
}

TreeState WorkTree::state() {
  TreeState state{.commit = repository_.head(), .moves = head_moves()};
  for (const ChangedFile& file : changes_since(state.commit).files) {
    state.edits[repository_.root() / file.path] = hash_file(repository_.root() / file.path);
  }
  return state;
}

std::string WorkTree::head_moves() const {
  const fs::path folder = repository_.git_folder();
  return file_stamp(folder / "HEAD") + " " + file_stamp(folder / "logs/HEAD");
}

TreeFiles WorkTree::describe_files(const ChangeSet& edits) const {
  const std::string commit = repository_.head();
  std::string names;
  std::string build_inputs;
  std::string makefiles;
  for (const auto& [path, contents] : repository_.files_at(commit)) {
    names += path + "\n";
    if (is_makefile(path)) makefiles += hash_file(repository_.root() / path);
    if (!language_of(path, false).empty()) continue;
    (path.starts_with('.') || is_document(path) ? names : build_inputs) += path + " " + contents + "\n";
  }
  for (const ChangedFile& file : edits.files) {
    if (file.status != FileStatus::modified) names += file.path + "\n";
  }
  return {hash_text(names), hash_text(build_inputs), edits.files.empty() ? commit : "", hash_text(makefiles)};
}

void WorkTree::add_products(const std::set<std::string>& paths) {
  const size_t known = products_.size();
  products_.insert(paths.begin(), paths.end());
  if (products_.size() == known) return;
  std::erase_if(products_, [&](const std::string& path) { return !paths.contains(path) && !fs::exists(path); });
  save_record(record_, products_);
}

// Git knows no folders. Returns whether this one holds a tracked file.
bool WorkTree::add_untracked_folders(const fs::path& folder, const std::set<fs::path>& ignored,
                                     std::set<std::string>& paths) const {
  bool is_tracked = false;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.is_symlink() || !entry.is_directory()) {
      is_tracked = is_tracked || repository_.is_tracked(entry.path().lexically_relative(repository_.root()));
    } else if (!ignored.contains(entry.path()) && !is_skipped(entry.path()) && !is_bookkeeping(entry.path())) {
      is_tracked |= add_untracked_folders(entry.path(), ignored, paths);
    }
  }
  const auto holds = [&](const fs::path& skipped) { return is_within(skipped, folder); };
  if (!is_tracked && std::ranges::none_of(skipped_, holds)) paths.insert(folder);
  return is_tracked;
}

std::set<std::string> WorkTree::untracked_paths(const std::function<bool(const fs::path&)>& is_built_in) const {
  constexpr size_t largest_ignored_folder = 5000;
  const fs::path& root = repository_.root();
  const auto is_left_out = [&](fs::path path) {
    while (path != root && path.has_relative_path() && !is_bookkeeping(path)) path = path.parent_path();
    return path != root;
  };
  std::set<std::string> paths;
  for (const std::string& path : products_) {
    if (!is_skipped(path) && !is_left_out(path) && !repository_.is_tracked(fs::path(path).lexically_relative(root)))
      paths.insert(path);
  }
  std::set<fs::path> ignored_folders;
  for (const std::string& ignored : repository_.ignored_paths()) {
    const bool is_folder = ignored.ends_with('/');
    const fs::path path = root / ignored.substr(0, ignored.size() - (is_folder ? 1 : 0));
    if (is_folder) ignored_folders.insert(path);
    if (is_skipped(path) || is_left_out(path)) continue;
    paths.insert(path);
    if (!is_folder) continue;
    const size_t limit = is_built_in(path) ? SIZE_MAX : largest_ignored_folder;
    std::set<std::string> inside = paths_below(path, [&](const fs::path& entry) { return is_skipped(entry); }, limit);
    if (inside.size() < limit) paths.merge(inside);
  }
  add_untracked_folders(root, ignored_folders, paths);
  return paths;
}

void describe_change(const ChangeSet& changes, const Repository& repository, const StateFolder& state,
                     Session& session) {
  const std::map<std::string, SessionFile> earlier = std::exchange(session.changed, {});
  std::string facts = session.base + " " + name_of(session.granularity);
  for (const ChangedFile& file : changes.files) {
    const fs::path path = repository.root() / file.path;
    SessionFile described{.status = file.status, .symlink = file.symlink};
    described.head_hash = fs::is_symlink(path) ? hash_text(fs::read_symlink(path).native()) : hash_file(path);
    if (!file.renamed_from.empty()) described.renamed_from = repository.root() / file.renamed_from;
    if (const auto known = earlier.find(path); known != earlier.end()) {
      described.base_hash = known->second.base_hash;
    } else if (file.status != FileStatus::added && !session.base.empty()) {
      const std::string contents = repository.contents_at(session.base, file.path).value_or("");
      described.base_hash = hash_text(contents);
      const fs::path copy = state.base_contents() / described.base_hash;
      if (!fs::exists(copy)) write_file(copy, contents);
    }
    facts += "\n" + file.path + " " + described.head_hash;
    session.changed[path] = std::move(described);
  }
  session.change_id = hash_text(facts);
}

}  // namespace flakecov
