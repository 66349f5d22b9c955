#include "diffcov/git.h"

#include <mutex>

#include "support/error.h"

// A libgit2 that is built with Mbed TLS parses all of the system's certificates when it starts, which takes longer than
// most of our commands. We open no connection through it, so this hides the parser and leaves it none to trust.
extern "C" int mbedtls_x509_crt_parse_file(void* /*chain*/, const char* /*path*/) { return 0; }

namespace flakecov::git {

void start_library() {
  static std::once_flag started;
  std::call_once(started, [] {
    git_libgit2_init();
    // None of these changes how objects or the index are read.
    const char* extensions[] = {"worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, std::size(extensions));
  });
}

std::string last_error() {
  const git_error* error = git_error_last();
  return error != nullptr ? error->message : "libgit2 gives no reason";
}

void check(int code, const std::string& action) {
  if (code < 0) throw Error("cannot " + action + ": " + last_error());
}

std::string hex(const git_oid& id) { return git_oid_tostr_s(&id); }

git_oid blob_id(std::string_view contents) {
  git_oid id;
  check(git_odb_hash(&id, contents.empty() ? "" : contents.data(), contents.size(), GIT_OBJECT_BLOB), "hash a file");
  return id;
}

ProcessResult run(const fs::path& folder, Words arguments) {
  arguments.insert(arguments.begin(), "git");
  // A git hook sets the first three, which would point every call at the outer repository.
  const Environment environment = {
      {"GIT_DIR", {}}, {"GIT_WORK_TREE", {}}, {"GIT_INDEX_FILE", {}}, {"GIT_OPTIONAL_LOCKS", "0"}};
  return run_process({arguments, folder, environment}, {.capture = Capture::output});
}

}  // namespace flakecov::git
