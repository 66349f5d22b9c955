#include "diffcov/repository.h"

#include <algorithm>
#include <deque>

#include "diffcov/comparison.h"
#include "support/error.h"

namespace flakecov {
namespace {

git_oid parse_id(const std::string& commit) {
  git_oid id;
  git::check(git_oid_fromstr(&id, commit.c_str()), "read the commit id " + commit);
  return id;
}

std::string fetch_command(const std::string& revision, bool shallow) {
  const bool is_relative = revision.find_first_of("~^") != std::string::npos;
  const bool is_hex = revision.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (is_relative || (is_hex && revision.size() < 40)) return shallow ? "git fetch --unshallow" : "git fetch";
  Words words = {"git", "fetch"};
  if (shallow) words.emplace_back("--depth=1");
  const std::string branch = revision.starts_with("origin/") ? revision.substr(revision.find('/') + 1) : revision;
  words.insert(words.end(),
               {"origin", is_hex ? revision : branch + (branch == revision ? ":" : ":refs/remotes/") + revision});
  return shell_join(words);
}

}  // namespace

struct Repository::State {
  git::Checkout checkout;
};

Repository::Repository(const fs::path& start) : state_(new State{git::Checkout(real_path(start))}) {
  if (git_repository_head_unborn(state_->checkout.handle()) == 1) {
    throw Error("the repository at " + root().string() + " has no commits. Commit your project, then run again");
  }
}

Repository::Repository(Repository&&) noexcept = default;
Repository::~Repository() = default;

const fs::path& Repository::root() const { return state_->checkout.root(); }

fs::path Repository::git_folder() const { return real_path(git_repository_path(state_->checkout.handle())); }

std::string Repository::head() const { return resolve("HEAD"); }

std::string Repository::branch() const {
  git::Handle<git_reference, git_reference_free> head;
  git::check(git_repository_head(git::Out(head), state_->checkout.handle()), "read HEAD");
  return git_reference_is_branch(head.get()) != 0 ? git_reference_shorthand(head.get()) : "";
}

std::optional<std::string> Repository::try_resolve(const std::string& revision) const {
  git::ObjectHandle named;
  git::ObjectHandle commit;
  if (git_revparse_single(git::Out(named), state_->checkout.handle(), revision.c_str()) != 0) return std::nullopt;
  if (git_object_peel(git::Out(commit), named.get(), GIT_OBJECT_COMMIT) != 0) return std::nullopt;
  return git::hex(*git_object_id(commit.get()));
}

std::string Repository::resolve(const std::string& revision) const {
  if (auto commit = try_resolve(revision)) return *commit;
  const std::string missing =
      "'" + revision + "' names no commit in this " + (is_shallow() ? "shallow " : "") + "clone";
  if (try_resolve("origin/" + revision)) throw Error(missing + ". Did you mean origin/" + revision + "?");
  throw Error(missing + ". If it was not fetched, run: " + fetch_command(revision, is_shallow()));
}

// libgit2's own walk fails at the edge of a shallow clone, and knows no distances.
void Repository::walk_ancestors(const std::string& commit,
                                const std::function<bool(const std::string&, int)>& visit) const {
  std::deque<std::pair<std::string, int>> queue = {{resolve(commit), 0}};
  std::set<std::string> seen;
  for (; !queue.empty(); queue.pop_front()) {
    const auto& [id, distance] = queue.front();
    const git::ObjectHandle object = state_->checkout.find(parse_id(id), GIT_OBJECT_COMMIT);
    if (!object) continue;
    if (!visit(id, distance)) return;
    const auto* found = reinterpret_cast<const git_commit*>(object.get());
    for (unsigned i = 0; i < git_commit_parentcount(found); ++i) {
      const std::string parent = git::hex(*git_commit_parent_id(found, i));
      if (seen.insert(parent).second) queue.emplace_back(parent, distance + 1);
    }
  }
}

// git_repository_is_shallow() looks in the wrong folder for a linked work tree.
bool Repository::is_shallow() const {
  return fs::exists(fs::path(git_repository_commondir(state_->checkout.handle())) / "shallow");
}

ChangeSet Repository::changes_since(const std::string& commit, const std::vector<fs::path>& skipped) const {
  git::Checkout& checkout = state_->checkout;
  const git_oid id = parse_id(resolve(commit));
  checkout.refresh();
  checkout.prefetch(id);

  std::set<std::string> left_out;
  for (const fs::path& path : skipped) {
    // A link that leads out of the work tree is left out by its own name.
    for (const fs::path& real : {real_path(path), real_path(path.parent_path()) / path.filename()}) {
      if (real != root() && is_within(real, root())) left_out.insert(real.lexically_relative(root()));
    }
  }
  git::Listing base = git::list_commit(checkout, id);
  git::Listing head = git::list_work_tree(checkout, base, left_out);
  for (const fs::path folder : left_out) {
    const auto is_left_out = [&](const auto& file) { return is_within(file.first, folder); };
    std::erase_if(base.files, is_left_out);
    std::erase_if(head.files, is_left_out);
  }
  ChangeSet changes = git::compare(checkout, base, head);
  git::pair_renames(changes.files, base, head);
  return changes;
}

std::optional<std::string> Repository::contents_at(const std::string& commit, const std::string& path) const {
  const auto file = git::find_in_commit(state_->checkout, parse_id(resolve(commit)), path);
  return file ? std::optional(git::contents_of(*file)) : std::nullopt;
}

std::map<std::string, std::string> Repository::files_at(const std::string& commit) const {
  std::map<std::string, std::string> files;
  for (const auto& [path, file] : git::list_commit(state_->checkout, parse_id(resolve(commit))).files) {
    files.emplace_hint(files.end(), path, git::hex(file.id));
  }
  return files;
}

bool Repository::is_tracked(const std::string& path) const {
  git::Checkout* owner = &state_->checkout;
  size_t start = 0;
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string folder = path.substr(start, end - start);
    if (owner->index_entry(folder) == nullptr) continue;
    owner = owner->submodule(folder);
    if (owner == nullptr) return false;
    start = end + 1;
  }
  return owner->index_entry(path.substr(start)) != nullptr;
}

std::vector<std::string> Repository::ignored_paths() const {
  state_->checkout.refresh();
  auto paths = git::list_work_tree(state_->checkout, {}, {}).ignored;
  std::ranges::sort(paths);
  return paths;
}

}  // namespace flakecov
