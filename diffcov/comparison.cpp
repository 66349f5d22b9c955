#include "diffcov/comparison.h"

#include <git2/sys/hashsig.h>

#include <algorithm>

namespace flakecov::git {
namespace {

constexpr int least_rename_similarity = 50;        // percent, as in git
constexpr size_t most_rename_pairs = 1000 * 1000;  // as git's diff.renameLimit
constexpr off_t largest_renamed_file = 8'000'000;  // bytes

bool same_file(const ListedFile& before, const ListedFile& now) {
  if (before.mode != now.mode) return false;
  return now.status ? now.owner->holds(now.inner_path, *now.status, before.id)
                    : git_oid_equal(&before.id, &now.id) != 0;
}

bool is_attribute_file(const std::string& path) { return fs::path(path).filename() == ".gitattributes"; }

// Changed attributes can give a file other line endings while its blob stays the same.
std::set<std::string> converted_differently(const Listing& base, const Listing& head) {
  const TemporaryFolder attributes;
  for (const auto& [path, file] : base.files) {
    if (is_attribute_file(path) && is_within((attributes.path() / path).lexically_normal(), attributes.path())) {
      write_file(attributes.path() / path, contents_of(file));
    }
  }
  std::set<std::string> paths;
  for (const auto& [path, file] : base.files) {
    const auto now = head.files.find(path);
    if (now == head.files.end() || !now->second.status || file.mode == GIT_FILEMODE_LINK) continue;
    const fs::path root = attributes.path() / path.substr(0, path.size() - file.inner_path.size());
    fs::create_directories(root);
    if (file.owner->converted_under(root, file.id, file.inner_path) !=
        file.owner->converted_under(file.owner->root(), file.id, file.inner_path)) {
      paths.insert(path);
    }
  }
  return paths;
}

bool in_closed_submodule(const std::string& path, const Listing& listing) {
  return std::ranges::any_of(listing.closed_submodules,
                             [&](const auto& entry) { return is_within(path, entry.first); });
}

void add_closed_submodules(const Checkout& checkout, const Listing& base, const Listing& head, ChangeSet& changes) {
  auto closed = base.closed_submodules;
  closed.insert(head.closed_submodules.begin(), head.closed_submodules.end());
  for (const auto& [path, commit] : closed) {
    const auto now = head.closed_submodules.find(path);
    const auto first_file = head.files.lower_bound(path + "/");
    const bool has_files = first_file != head.files.end() && first_file->first.starts_with(path + "/");
    const bool is_closed = now != head.closed_submodules.end();
    const bool stayed = is_closed && base.closed_submodules.contains(path) && git_oid_equal(&now->second, &commit) != 0;
    if (stayed && !has_files) continue;
    const bool is_checked_out = !is_closed && fs::exists(checkout.root() / path / ".git");
    changes.unreadable_submodules.emplace_back(
        path, shell_join(is_checked_out ? Words{"git", "-C", path, "fetch", "origin", hex(commit)}
                                        : Words{"git", "submodule", "update", "--init", "--recursive", "--", path}));
  }
}

struct Signature {
  ChangedFile* file;
  Handle<git_hashsig, git_hashsig_free> lines;
};

std::vector<Signature> sign(std::vector<ChangedFile>& files, FileStatus status, const Listing& listing) {
  std::vector<Signature> signatures;
  for (ChangedFile& file : files) {
    if (file.status != status || file.symlink) continue;
    const ListedFile& listed = listing.files.at(file.path);
    if (listed.status && listed.status->st_size > largest_renamed_file) continue;
    const std::string text = contents_of(listed);
    Signature signature{&file};
    const auto options =
        static_cast<git_hashsig_option_t>(GIT_HASHSIG_SMART_WHITESPACE | GIT_HASHSIG_ALLOW_SMALL_FILES);
    const int code = git_hashsig_create(Out(signature.lines), text.data(), text.size(), options);
    if (code == 0 && !text.empty()) signatures.push_back(std::move(signature));
  }
  return signatures;
}

}  // namespace

ChangeSet compare(const Checkout& checkout, const Listing& base, const Listing& head) {
  std::map<std::string, ChangedFile> changed;
  const auto add = [&](const std::string& path, FileStatus status) {
    if (in_closed_submodule(path, base) || in_closed_submodule(path, head)) return;
    const auto is_link = [&](const Listing& side) {
      return side.files.contains(path) && side.files.at(path).mode == GIT_FILEMODE_LINK;
    };
    const auto now = head.files.find(path);
    const bool untracked = now != head.files.end() && now->second.owner->index_entry(now->second.inner_path) == nullptr;
    changed[path] = {path, status, untracked, is_link(base) || is_link(head)};
  };
  for (const auto& [path, before] : base.files) {
    const auto now = head.files.find(path);
    if (now == head.files.end()) {
      add(path, FileStatus::deleted);
    } else if (!same_file(before, now->second)) {
      add(path, FileStatus::modified);
    }
  }
  for (const auto& [path, now] : head.files) {
    if (!base.files.contains(path)) add(path, FileStatus::added);
  }
  if (std::ranges::any_of(changed, [](const auto& entry) { return is_attribute_file(entry.first); })) {
    for (const std::string& path : converted_differently(base, head)) add(path, FileStatus::modified);
  }

  ChangeSet changes;
  for (auto& [path, file] : changed) changes.files.push_back(std::move(file));
  add_closed_submodules(checkout, base, head, changes);
  return changes;
}

void pair_renames(std::vector<ChangedFile>& files, const Listing& base, const Listing& head) {
  const size_t pair_count = std::ranges::count(files, FileStatus::added, &ChangedFile::status) *
                            std::ranges::count(files, FileStatus::deleted, &ChangedFile::status);
  if (pair_count == 0 || pair_count > most_rename_pairs) return;

  struct Pair {
    int score;
    ChangedFile* added;
    const ChangedFile* deleted;
  };
  std::vector<Pair> pairs;
  const auto deleted = sign(files, FileStatus::deleted, base);
  for (const Signature& added : sign(files, FileStatus::added, head)) {
    for (const Signature& source : deleted) {
      const int similarity = git_hashsig_compare(source.lines.get(), added.lines.get());
      if (similarity < least_rename_similarity) continue;
      const bool same_name = fs::path(source.file->path).filename() == fs::path(added.file->path).filename();
      pairs.push_back({2 * similarity + (same_name ? 1 : 0), added.file, source.file});
    }
  }
  std::ranges::sort(pairs, std::greater(), &Pair::score);
  std::set<const ChangedFile*> taken;
  for (const Pair& pair : pairs) {
    if (pair.added->renamed_from.empty() && taken.insert(pair.deleted).second) {
      pair.added->renamed_from = pair.deleted->path;
    }
  }
}

}  // namespace flakecov::git
