#include "diffcov/checkout.h"

#include <git2/sys/repository.h>

#include <tuple>

#include "support/error.h"

namespace flakecov::git {
namespace {

using ConfigHandle = Handle<git_config, git_config_free>;

bool lies_in_repository(const fs::path& start) {
  git_buf found{};
  const Handle<git_buf, git_buf_dispose> owner(&found);
  return git_repository_discover(&found, start.c_str(), 0, nullptr) == 0;
}

RepositoryHandle open_repository(const fs::path& start) {
  start_library();
  RepositoryHandle repository;
  const auto open = [&] { return git_repository_open_ext(Out(repository), start.c_str(), 0, nullptr); };
  int code = open();
  // libgit2 1.5 says "not found" of another user's repository if safe.directory is not set at all.
  if (code == GIT_EOWNER || (code == GIT_ENOTFOUND && lies_in_repository(start))) {
    // libgit2 knows only some forms of safe.directory, so git has the last word.
    if (!run(start, {"rev-parse", "--git-dir"}).ok()) {
      throw Error("the repository at " + start.string() + " belongs to another user. If you trust it, run: " +
                  shell_join({"git", "config", "--global", "--add", "safe.directory", start.string()}));
    }
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    code = open();
  }
  if (code == GIT_ENOTFOUND) {
    throw Error(start.string() +
                " is not a git repository, nor inside one. flakecov judges a change against an earlier commit: run it "
                "in a clone of your project");
  }
  if (code < 0 && contains(last_error(), "objectformat")) {
    throw Error("this repository names its objects by SHA-256, which libgit2 cannot read. Use a SHA-1 repository");
  }
  check(code, "open the git repository at " + start.string());
  if (git_repository_is_bare(repository.get()) != 0) {
    throw Error(start.string() + " is a bare repository. Run flakecov in a checkout of it");
  }
  return repository;
}

bool flag_is_on(git_config* config, const char* name) {
  int value = 1;
  return git_config_get_bool(&value, config, name) != 0 || value != 0;
}

std::string converted(git_repository* repository, std::string_view contents, const std::string& path) {
  Handle<git_filter_list, git_filter_list_free> filters;
  check(git_filter_list_load(Out(filters), repository, nullptr, path.c_str(), GIT_FILTER_TO_WORKTREE, 0),
        "read the attributes of " + path);
  if (!filters) return std::string(contents);
  git_buf buffer{};
  check(git_filter_list_apply_to_buffer(&buffer, filters.get(), contents.data(), contents.size()), "convert " + path);
  const Handle<git_buf, git_buf_dispose> owner(&buffer);
  return {buffer.ptr, buffer.size};
}

std::string_view bytes_of(const ObjectHandle& object) {
  const auto* blob = reinterpret_cast<const git_blob*>(object.get());
  return {static_cast<const char*>(git_blob_rawcontent(blob)), static_cast<size_t>(git_blob_rawsize(blob))};
}

bool same_time(const git_index_time& cached, const timespec& time) {
  return cached.seconds == static_cast<int32_t>(time.tv_sec) && cached.nanoseconds == time.tv_nsec;
}

}  // namespace

Checkout::Checkout(const fs::path& start) : Checkout(open_repository(start)) {}

Checkout::Checkout(RepositoryHandle repository) : repository_(std::move(repository)) {
  const char* work_tree = git_repository_workdir(handle());
  root_ = real_path(work_tree != nullptr ? work_tree : git_repository_path(handle()));
  ConfigHandle config;
  check(git_repository_config_snapshot(Out(config), handle()), "read git's configuration");
  trusts_modes_ = flag_is_on(config.get(), "core.filemode");
  has_symlinks_ = flag_is_on(config.get(), "core.symlinks");
  const auto stop = [](const git_config_entry*, void*) { return 1; };
  partial_ = git_config_foreach_match(config.get(), R"(^(remote\..*\.promisor|extensions\.partialclone)$)", stop,
                                      nullptr) == 1;
  read_index();
}

Checkout* Checkout::submodule(const std::string& path) {
  const fs::path folder = root_ / path;
  std::error_code ignored;
  if (fs::is_symlink(folder, ignored) || !fs::exists(folder / ".git", ignored)) return nullptr;
  auto& opened = submodules_[folder];
  RepositoryHandle repository;
  if (!opened &&
      git_repository_open_ext(Out(repository), folder.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) == 0) {
    opened.reset(new Checkout(std::move(repository)));
  }
  return opened.get();
}

Checkout* Checkout::former_submodule(const std::string& path) {
  if (Checkout* present = submodule(path)) return present;
  const fs::path folder = fs::path(git_repository_path(handle())) / "modules" / path;
  auto& opened = submodules_[folder];
  RepositoryHandle repository;
  if (!opened && git_repository_open_bare(Out(repository), folder.c_str()) == 0) {
    opened.reset(new Checkout(std::move(repository)));
  }
  return opened.get();
}

ObjectHandle Checkout::find(const git_oid& id, git_object_t type) const {
  ObjectHandle object;
  const auto look_up = [&] { return git_object_lookup(Out(object), handle(), &id, type); };
  int code = look_up();
  if (code == GIT_ENOTFOUND && partial_ && type != GIT_OBJECT_COMMIT && run(root_, {"cat-file", "-e", hex(id)}).ok()) {
    code = look_up();
  }
  if (code != GIT_ENOTFOUND) check(code, "read the git object " + hex(id));
  return object;
}

ObjectHandle Checkout::get(const git_oid& id, git_object_t type) const {
  if (auto object = find(id, type)) return object;
  throw Error("the repository at " + root_.string() + " lacks the object " + hex(id) +
              (partial_ ? ", and git could not fetch it. While the remote is in reach, run: git diff --stat BASE"
                        : ". Check it with: git fsck"));
}

void Checkout::prefetch(const git_oid& commit) const {
  if (partial_) run(root_, {"diff", "--shortstat", hex(commit), "--"});
}

bool Checkout::has_external_filter(const std::string& path) const {
  for (const char* name : {"filter", "working-tree-encoding"}) {
    const char* value = nullptr;
    check(git_attr_get(&value, handle(), 0, path.c_str(), name), "read the attributes of " + path);
    if (git_attr_value(value) == GIT_ATTR_VALUE_STRING) return true;
  }
  return false;
}

std::string Checkout::checked_out(const git_oid& blob, uint32_t mode, const std::string& path) const {
  const ObjectHandle object = get(blob, GIT_OBJECT_BLOB);
  if (mode == GIT_FILEMODE_LINK) return std::string(bytes_of(object));
  if (has_external_filter(path)) {
    ProcessResult filtered = run(root_, {"cat-file", "--filters", "--path=" + path, hex(blob)});
    if (filtered.ok()) return std::move(filtered.output);
  }
  return converted(handle(), bytes_of(object), path);
}

std::string Checkout::converted_under(const fs::path& attributes_root, const git_oid& blob,
                                      const std::string& path) const {
  RepositoryHandle view;
  IndexHandle empty;
  check(git_repository_open_bare(Out(view), git_repository_path(handle())), "open the repository");
  check(git_repository_set_workdir(view.get(), attributes_root.c_str(), 0), "read the base's attributes");
  check(git_index_new(Out(empty)), "make an index");
  check(git_repository_set_index(view.get(), empty.get()), "use an index");
  return converted(view.get(), bytes_of(get(blob, GIT_OBJECT_BLOB)), path);
}

void Checkout::refresh() {
  read_index();
  git_attr_cache_flush(handle());
  submodules_.clear();
}

void Checkout::read_index() {
  const fs::path file = fs::path(git_repository_path(handle())) / "index";
  struct stat status{};
  stat(file.c_str(), &status);
  index_time_ = status.st_mtim;
  const int code = git_index_open(Out(index_), file.c_str());
  if (code != 0) read_index_through_git();
  check(git_repository_set_index(handle(), index_.get()), "use the index");
}

// The entries get no timestamps, so every file will be read.
void Checkout::read_index_through_git() {
  const std::string reason = last_error();
  const ProcessResult listing = run(root_, {"ls-files", "-z", "-t", "--stage"});
  if (!listing.ok()) throw Error("cannot read the git index of " + root_.string() + ": " + reason);
  check(git_index_new(Out(index_)), "make an index");
  for (const std::string& line : split(listing.output, '\0')) {  // "S 100644 <id> 0\t<path>"
    git_index_entry entry{};
    entry.mode = std::stoul(line.substr(2, 6), nullptr, 8);
    check(git_oid_fromstrn(&entry.id, line.c_str() + 9, 40), "read git's list of files");
    entry.path = line.c_str() + line.find('\t') + 1;
    if (line[0] == 'S') entry.flags_extended = GIT_INDEX_ENTRY_SKIP_WORKTREE;
    check(git_index_add(index_.get(), &entry), "list " + std::string(entry.path));
  }
}

const git_index_entry* Checkout::index_entry(const std::string& path) const {
  size_t position = 0;
  const bool found = git_index_find(&position, index_.get(), path.c_str()) == 0;
  return found ? git_index_get_byindex(index_.get(), position) : nullptr;
}

std::vector<const git_index_entry*> Checkout::index_entries() const {
  std::vector<const git_index_entry*> entries(git_index_entrycount(index_.get()));
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = git_index_get_byindex(index_.get(), i);
  return entries;
}

bool Checkout::is_ignored(const std::string& path, bool is_folder) const {
  int ignored = 0;
  check(git_ignore_path_is_ignored(&ignored, handle(), (is_folder ? path + "/" : path).c_str()),
        "read the ignore rules for " + path);
  return ignored != 0;
}

uint32_t Checkout::mode_of(const std::string& path, const struct stat& status) const {
  if (S_ISLNK(status.st_mode)) return GIT_FILEMODE_LINK;
  const git_index_entry* entry = trusts_modes_ && has_symlinks_ ? nullptr : index_entry(path);
  if (entry != nullptr && (entry->mode == GIT_FILEMODE_LINK ? !has_symlinks_ : !trusts_modes_)) return entry->mode;
  return (status.st_mode & S_IXUSR) != 0 ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
}

// Stricter than git: no setting or flag turns a check off, and a file that is not older than the index is always read.
bool Checkout::is_untouched(const git_index_entry& entry, const struct stat& status) const {
  const bool hidden = (entry.flags & GIT_INDEX_ENTRY_VALID) != 0 || entry.flags_extended != 0;
  return !hidden && git_index_entry_stage(&entry) == 0 && same_time(entry.mtime, status.st_mtim) &&
         same_time(entry.ctime, status.st_ctim) && entry.file_size == status.st_size && status.st_size != 0 &&
         entry.ino == static_cast<uint32_t>(status.st_ino) &&
         std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) < std::tie(index_time_.tv_sec, index_time_.tv_nsec);
}

bool Checkout::holds(const std::string& path, const struct stat& status, const git_oid& blob) const {
  const git_index_entry* entry = index_entry(path);
  if (entry != nullptr && is_untouched(*entry, status)) return git_oid_equal(&entry->id, &blob) != 0;

  const fs::path file = root_ / path;
  git_oid id;
  const auto matches = [&] { return git_oid_equal(&id, &blob) != 0; };
  if (S_ISLNK(status.st_mode)) {
    id = blob_id(fs::read_symlink(file).native());
    return matches();
  }
  if (git_odb_hashfile(&id, file.c_str(), GIT_OBJECT_BLOB) != 0) return false;
  if (matches()) return true;
  if (has_external_filter(path)) return trim(run(root_, {"hash-object", "--", path}).output) == hex(blob);
  if (git_repository_hashfile(&id, handle(), file.c_str(), GIT_OBJECT_BLOB, path.c_str()) != 0 || !matches()) {
    return false;
  }
  // Only line endings differ. A test can see those, so they must be the ones that were committed or checked out.
  return (entry != nullptr && entry->file_size == status.st_size) ||
         try_read_file(file) == checked_out(blob, GIT_FILEMODE_BLOB, path);
}

}  // namespace flakecov::git
