#include "runner/judge/input_map.h"

#include <fnmatch.h>

#include <algorithm>

#include "runner/build/build_outputs.h"
#include "support/paths.h"

namespace flakecov {
namespace {

constexpr int most_links = 40;  // the kernel's limit

// These mean something else in our process than they did in the test's.
bool is_kernel_file(const std::string& path) {
  return path == "/proc" || path == "/sys" || (path.starts_with("/dev/") && !path.starts_with("/dev/shm"));
}

}  // namespace

std::string parent_of(const std::string& absolute) {
  const size_t slash = absolute.rfind('/');
  return slash == 0 || slash == std::string::npos ? "/" : absolute.substr(0, slash);
}

InputMap::InputMap(const BuiltProject& project, const Repository& repository, Catalog& catalog)
    : project_(project),
      root_(repository.root()),
      build_dir_(project.build_dir.empty() ? root_ : real_path(project.build_dir)),
      git_folder_(project.base.empty() || (project.base == project.commit && !project.dirty) ? ""
                                                                                             : repository.git_folder()),
      repository_(repository),
      catalog_(catalog) {
  resolved_["/"].real = "/";
  for (const ChangedInput& input : project.inputs) {
    inputs_[input.path].push_back(&input);
    if (input.status == FileStatus::modified) continue;
    const size_t id = catalog_.id_of(input.change);
    for (std::string entry = input.path; entry != "/"; entry = parent_of(entry)) {
      Folder& folder = folders_[parent_of(entry)];
      folder.below.add(id);
      (input.status == FileStatus::added ? folder.holds_added : folder.holds_deleted) = true;
      if (entry == input.path) {
        folder.entries.add(id);
        if (input.status == FileStatus::deleted && !input.compiled) folder.lost.add(id);
      } else {
        folder.subfolders.insert(entry);
      }
    }
  }
}

const ResolvedPath& InputMap::resolve(const std::string& path, int links) {
  if (const auto known = resolved_.find(path); known != resolved_.end()) return known->second;
  const ResolvedPath& folder = resolve(parent_of(path), links);
  return resolved_.try_emplace(path, step(folder, path.substr(path.rfind('/') + 1), links)).first->second;
}

ResolvedPath InputMap::step(const ResolvedPath& folder, const std::string& name, int links) {
  if (folder.real.empty() || name.empty() || name == ".") return folder;
  ResolvedPath next = folder;
  add_input(folder.real, next.on_the_way);  // a file or link that became a folder, or the reverse
  if (name == "..") {
    next.on_the_way.add(folder_change(folder.real));
    next.real = parent_of(folder.real);
    return next;
  }
  next.real = (folder.real == "/" ? "/" : folder.real + "/") + name;
  if (is_kernel_file(next.real)) return {};
  if (const auto uncertain = project_.uncertain_inputs.find(next.real); uncertain != project_.uncertain_inputs.end()) {
    next.on_the_way.add(catalog_.id_of(uncertain->second));
  }
  std::error_code not_a_link;
  const fs::path target = fs::read_symlink(next.real, not_a_link);
  if (not_a_link || links == most_links) return next;
  add_input(next.real, next.on_the_way);
  const ResolvedPath& end = resolve((folder.real / target).string(), links + 1);
  next.real = end.real;
  next.on_the_way.add(end.on_the_way);
  return next;
}

void InputMap::add_input(const std::string& real, Reach& reach) {
  const auto found = inputs_.find(real);
  if (found == inputs_.end()) return;
  for (const ChangedInput* input : found->second) reach.add(catalog_.id_of(input->change));
}

Reach InputMap::reach_of(Access access, const ResolvedPath& path) {
  Reach reach = path.on_the_way;
  if (path.real.empty()) return reach;
  if (const auto found = inputs_.find(path.real); found != inputs_.end()) {
    for (const ChangedInput* input : found->second) {
      const bool contents_are_unseen =
          access == Access::replace || access == Access::create || (access == Access::look && input->compiled);
      if (input->status != FileStatus::modified || !contents_are_unseen) reach.add(catalog_.id_of(input->change));
    }
  }
  if (access == Access::read && is_within(path.real, git_folder_)) {
    reach.add(catalog_.id_of(Change{".git", 0, "file", "holds the change, and tells of it", true}));
  }
  if (access == Access::read && project_.includes_differ && lists_includes(path.real) &&
      (is_within(path.real, build_dir_) || is_within(path.real, root_))) {
    reach.add(catalog_.id_of(Change{file_name(path.real), 0, "file", "lists includes, and those have changed", true}));
  }
  reach.add(folder_change(path.real));
  // A file can be made only in a folder that is there.
  if (modifies(access)) reach.add(folder_change(parent_of(path.real)));
  // It may have tried to make one in a folder that is gone.
  for (std::string gone = parent_of(path.real); access == Access::miss && gone != "/"; gone = parent_of(gone)) {
    if (const auto above = folders_.find(gone); above != folders_.end() && !above->second.holds_added)
      reach.add(folder_change(gone));
  }
  const auto folder = folders_.find(path.real);
  // A file that $(wildcard) newly finds matters once something reads it. One that it no longer finds leaves no mark.
  if (access == Access::survey && folder != folders_.end()) reach.add(folder->second.lost);
  if (access == Access::list && folder != folders_.end()) {
    reach.add(folder->second.entries);
    for (const std::string& subfolder : folder->second.subfolders) reach.add(folder_change(subfolder));
  }
  return reach;
}

bool InputMap::is_modified(const std::string& real) const {
  const auto found = inputs_.find(real);
  return found != inputs_.end() && found->second.front()->status == FileStatus::modified &&
         !found->second.front()->change.weak;
}

std::string InputMap::file_that_came_or_went(const std::string& pattern) {
  const size_t fixed = pattern.rfind('/', pattern.find_first_of("*?["));
  if (fixed == std::string::npos) return "";
  const std::string real = resolve(fixed == 0 ? "/" : pattern.substr(0, fixed)).real + pattern.substr(fixed);
  const auto found = std::ranges::find_if(project_.inputs, [&](const ChangedInput& input) {
    return input.status != FileStatus::modified && !input.derived &&
           fnmatch(real.c_str(), input.path.c_str(), FNM_PATHNAME) == 0;
  });
  return found == project_.inputs.end() ? "" : found->change.file;
}

std::string InputMap::edited_file_named_by(const std::string& program, const Words& command) {
  const auto named_in = [&](const std::string& text) {
    const auto found = std::ranges::find_if(project_.inputs, [&](const ChangedInput& input) {
      return input.status == FileStatus::modified && !input.compiled && contains(text, file_name(input.path));
    });
    return found == project_.inputs.end() ? "" : found->change.file;
  };
  const auto [entry, is_new] = named_by_program_.try_emplace(program);
  if (is_new && !project_.inputs.empty()) entry->second = named_in(try_read_file(program).value_or(""));
  return entry->second.empty() ? named_in(join(command, " ")) : entry->second;
}

Reach InputMap::reach_of_bare_name(const std::string& name) {
  Reach reach;
  const std::string ending = "/" + name;
  for (const ChangedInput& input : project_.inputs) {
    if (input.path.ends_with(ending)) reach.add(catalog_.id_of(input.change));
  }
  return reach;
}

// Git has no folders: one comes with its first file and goes with its last.
Reach InputMap::folder_change(const std::string& real) {
  const auto found = folders_.find(real);
  if (found == folders_.end()) return {};
  Folder& folder = found->second;
  if (!folder.is_added_or_deleted) {
    folder.is_added_or_deleted = folder.holds_added != folder.holds_deleted && !is_within(root_, real) &&
                                 !is_within(build_dir_, real) && !holds_file_of_the_base(real);
  }
  return *folder.is_added_or_deleted ? folder.below : Reach();
}

bool InputMap::holds_file_of_the_base(const fs::path& folder) const {
  const bool is_built = !is_within(root_, build_dir_) && is_within(folder, build_dir_);
  const bool is_in_git = !is_built && is_within(folder, root_);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (fs::is_directory(entry->symlink_status(ignored))) continue;
    if (const auto input = inputs_.find(entry->path().string()); input != inputs_.end()) {
      if (input->second.front()->status == FileStatus::modified) return true;
    } else if (!is_in_git || repository_.is_tracked(entry->path().lexically_relative(root_).string())) {
      return true;
    }
  }
  return false;
}

}  // namespace flakecov
