#include "diffcov/repository.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <random>

#include "support/error.h"
#include "support/process.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;

// "main" is a repository with one commit, tagged "base".
class Checkouts : public testing::Test {
 protected:
  Checkouts() {
    sh("git init -q -b main main && cd main && mkdir src docs && seq 1 40 > src/a.c && seq 50 90 > src/b.c &&"
       "echo text > docs/x.md && echo '*.o' > .gitignore && save && git tag base &&"
       "git config uploadpack.allowFilter true && git config uploadpack.allowAnySHA1InWant true",
       ".");
  }

  std::string sh(const std::string& script, const std::string& folder = "main") const {
    const std::string prelude =
        "git() { command git -c user.name=dev -c user.email=dev@example.org -c protocol.file.allow=always \"$@\"; };"
        "save() { git add -A && git commit -qm step; };";
    const ProcessResult result = run_process({{"sh", "-c", prelude + script}, at(folder)});
    EXPECT_TRUE(result.ok()) << script << "\n" << result.output;
    return std::string(trim(result.output));
  }

  fs::path at(const std::string& name) const { return real_path(scratch_.path() / name); }

  // "M path", "A path", "D path" or "? path", then " < old path" for a rename and " @" for a link.
  Words changes(const std::string& folder = "main", const std::string& base = "base") const {
    Words lines;
    for (const ChangedFile& file : Repository(at(folder)).changes_since(base, {}).files) {
      const std::string mark = file.status == FileStatus::modified  ? "M "
                               : file.status == FileStatus::deleted ? "D "
                               : file.untracked                     ? "? "
                                                                    : "A ";
      lines.push_back(mark + file.path + (file.renamed_from.empty() ? "" : " < " + file.renamed_from) +
                      (file.symlink ? " @" : ""));
    }
    return lines;
  }

  void add_submodule() const {
    sh("git init -q -b main lib && cd lib && echo 1 > l.c && save && echo 2 > l.c && save", ".");
    sh("git submodule -q add file://$PWD/../lib ext/lib && git -C ext/lib checkout -q HEAD~ && save && git tag -f "
       "base");
  }

 private:
  TemporaryFolder scratch_;
};

TEST_F(Checkouts, ListsCommittedStagedUnstagedAndUntrackedChanges) {
  EXPECT_THAT(changes(), IsEmpty());
  sh("echo x >> src/a.c && save && echo n > new.c && git add new.c && rm docs/x.md && mkdir -p 'd é/e' &&"
     "echo u > 'd é/e/ü b.c' && touch src/a.o");
  EXPECT_THAT(changes("main/src"), ElementsAre("? d é/e/ü b.c", "D docs/x.md", "A new.c", "M src/a.c"));
}

TEST_F(Checkouts, AgreesWithGitAfterRandomEdits) {
  const Words edits = {"echo $n >> $f",
                       "rm -rf $f",
                       "chmod +x $f",
                       "ln -sfn $n $f",
                       "rm -rf $f; mkdir $f; echo $n > $f/in",
                       "mv $f $f$n",
                       "git add -A",
                       "git rm -rq --cached $f",
                       "save"};
  const Words names = {"src/a.c", "src/b.c", "docs/x.md", "new"};
  std::mt19937 random(3);
  for (int round = 0; round < 15; ++round) {
    for (int step = 0; step < 3; ++step) {
      sh("n=" + std::to_string(round) + "; f=" + names[random() % names.size()] + "; " +
         edits[random() % edits.size()] + "; true");
    }
    Words found;
    for (const ChangedFile& file : Repository(at("main")).changes_since("base", {}).files) found.push_back(file.path);
    const std::string by_git = sh(
        "export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git diff --cached --no-renames --name-only base");
    ASSERT_EQ(found, split(by_git, '\n')) << "round " << round;
  }
}

TEST_F(Checkouts, AnEditUndoneInTheWorkTreeIsNoChange) {
  sh("echo x >> src/a.c && save && seq 1 40 > src/a.c");
  EXPECT_THAT(changes(), IsEmpty());
}

TEST_F(Checkouts, SeesAnEditThatKeepsSizeAndTime) {
  sh("git config core.trustctime false && touch -d 2020-01-01 docs/x.md && git status && echo TEXT > docs/x.md &&"
     "touch -d 2020-01-01 docs/x.md");
  EXPECT_THAT(changes(), ElementsAre("M docs/x.md"));
  sh("touch -d tomorrow .git/index && sleep 0.02 && echo TEXT > docs/x.md && touch -d 2020-01-01 docs/x.md");
  EXPECT_THAT(changes(), ElementsAre("M docs/x.md"));
}

TEST_F(Checkouts, SeesEditsThatGitWasToldToOverlook) {
  sh("git update-index --assume-unchanged src/a.c && git update-index --skip-worktree src/b.c &&"
     "echo x | tee -a src/a.c src/b.c");
  EXPECT_THAT(changes(), ElementsAre("M src/a.c", "M src/b.c"));
}

TEST_F(Checkouts, ATrackedFileCountsThoughIgnored) {
  sh("mkdir out && echo 1 > out/k && save && echo out >> .gitignore && save && git tag -f base && echo 2 | tee out/k "
     "out/j");
  EXPECT_THAT(changes(), ElementsAre("M out/k"));
  sh("mkdir -p src/out/deep && touch src/out/deep/f a.o");
  EXPECT_THAT(Repository(at("main")).ignored_paths(), ElementsAre("a.o", "out/j", "src/out/"));
}

TEST_F(Checkouts, LeavesOutSkippedPaths) {
  sh("mkdir out && touch out/f outer report.json");
  const auto files = Repository(at("main")).changes_since("base", {at("main/out"), at("main/report.json")}).files;
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(files[0].path, "outer");
}

TEST_F(Checkouts, PairsRenamesAlsoToUntrackedFiles) {
  sh("git mv src/a.c src/c.c && mv src/b.c d.c && echo more >> d.c && seq 200 240 > e.c");
  EXPECT_THAT(changes(), ElementsAre("? d.c < src/b.c", "? e.c", "D src/a.c", "D src/b.c", "A src/c.c < src/a.c"));
}

TEST_F(Checkouts, SeesLinksAndModes) {
  sh("ln -s src/a.c link && save && git tag -f base && ln -sf src/b.c link && chmod +x src/a.c &&"
     "mv docs ../docs && ln -s ../docs docs");
  EXPECT_THAT(changes(), ElementsAre("? docs @", "D docs/x.md", "M link @", "M src/a.c"));
  EXPECT_EQ(Repository(at("main")).contents_at("base", "link"), "src/a.c");
  sh("git config core.fileMode false");
  EXPECT_THAT(changes(), testing::Not(testing::Contains("M src/a.c")));
}

TEST_F(Checkouts, ConvertedLineEndingsAreNoChange) {
  sh("git clone -q -c core.autocrlf=true main crlf && touch crlf/docs/x.md", ".");
  EXPECT_THAT(changes("crlf"), IsEmpty());
  EXPECT_EQ(Repository(at("crlf")).contents_at("base", "docs/x.md"), "text\r\n");
}

TEST_F(Checkouts, EditedLineEndingsAreAChange) {
  sh("git config core.autocrlf input && printf 'text\\r\\n' > docs/x.md");
  EXPECT_THAT(changes(), ElementsAre("M docs/x.md"));
}

TEST_F(Checkouts, NewAttributesChangeTheFilesThatTheyConvert) {
  sh("echo '*.md eol=crlf' > .gitattributes && save && git clone -q . ../copy");
  EXPECT_THAT(changes("copy"), ElementsAre("A .gitattributes", "M docs/x.md"));
}

TEST_F(Checkouts, RunsExternalFilters) {
  sh("git config filter.up.clean 'tr A-Z a-z' && git config filter.up.smudge 'tr a-z A-Z' &&"
     "echo '*.md filter=up' > .git/info/attributes && echo TEXT > docs/x.md");
  EXPECT_THAT(changes(), IsEmpty());
  EXPECT_EQ(Repository(at("main")).contents_at("base", "docs/x.md"), "TEXT\n");
}

TEST_F(Checkouts, FilesOutsideASparseCheckoutAreNotDeleted) {
  for (const std::string index : {"--no-sparse-index", "--sparse-index"}) {
    sh("git sparse-checkout set --cone " + index + " src && test ! -e docs && echo x >> src/a.c");
    EXPECT_THAT(changes(), ElementsAre("M src/a.c")) << index;
    EXPECT_TRUE(Repository(at("main")).is_tracked("docs/x.md"));
  }
}

TEST_F(Checkouts, ReadsASplitIndex) {
  sh("git update-index --split-index && echo n > n.c && git add n.c && echo x >> src/a.c");
  EXPECT_THAT(changes(), ElementsAre("A n.c", "M src/a.c"));
}

TEST_F(Checkouts, FetchesWhatAPartialCloneLacks) {
  sh("echo new > docs/x.md && save");
  for (const std::string filter : {"blob:none", "tree:0"}) {
    sh("rm -rf part && git clone -q --filter=" + filter + " file://$PWD/main part", ".");
    EXPECT_EQ(Repository(at("part")).contents_at("base", "docs/x.md"), "text\n") << filter;
    EXPECT_THAT(changes("part"), ElementsAre("M docs/x.md"));
  }
}

TEST_F(Checkouts, AShallowCloneNamesTheCommandThatFetchesTheBase) {
  const std::string base = sh("git rev-parse HEAD");
  sh("echo x >> src/a.c && save && git clone -q --depth=1 file://$PWD ../shallow");
  const Repository shallow(at("shallow"));
  EXPECT_TRUE(shallow.is_shallow());
  int visits = 0;
  shallow.walk_ancestors("HEAD", [&](const std::string&, int) { return ++visits > 0; });
  EXPECT_EQ(visits, 1);
  EXPECT_THAT([&] { shallow.resolve("HEAD~1"); }, ThrowsMessage<Error>(HasSubstr("git fetch --unshallow")));
  const std::string fetch = "git fetch --depth=1 origin " + base;
  EXPECT_THAT([&] { shallow.resolve(base); }, ThrowsMessage<Error>(HasSubstr(fetch)));
  sh(fetch, "shallow");
  EXPECT_THAT(changes("shallow", base), ElementsAre("M src/a.c"));
}

TEST_F(Checkouts, WalksADetachedMergeNearestFirstInALinkedWorkTree) {
  sh("git checkout -qb topic && echo t > t && save && git checkout -q main && echo m > m && save &&"
     "git worktree add -q --detach ../linked main && cd ../linked && git merge -q --no-edit topic");
  const Repository linked(at("linked"));
  EXPECT_EQ(linked.branch(), "");
  EXPECT_EQ(Repository(at("main")).branch(), "main");
  std::vector<std::pair<std::string, int>> visited;
  linked.walk_ancestors(linked.head(), [&](const std::string& commit, int distance) {
    visited.emplace_back(commit, distance);
    return true;
  });
  EXPECT_THAT(visited, ElementsAre(Pair(linked.head(), 0), Pair(linked.resolve("main"), 1),
                                   Pair(linked.resolve("topic"), 1), Pair(linked.resolve("base"), 2)));
  EXPECT_THAT(changes("linked", "main"), ElementsAre("A t"));
}

TEST_F(Checkouts, EntersMovedDirtyAndRemovedSubmodules) {
  add_submodule();
  EXPECT_THAT(changes(), IsEmpty());
  EXPECT_TRUE(Repository(at("main")).is_tracked("ext/lib/l.c"));
  sh("git -C ext/lib checkout -q main && touch ext/lib/new.c");
  EXPECT_THAT(changes(), ElementsAre("M ext/lib/l.c", "? ext/lib/new.c"));
  EXPECT_FALSE(Repository(at("main")).is_tracked("ext/lib/new.c"));
  sh("git rm -qf ext/lib");
  EXPECT_THAT(changes(), ElementsAre("M .gitmodules", "D ext/lib/l.c"));
  EXPECT_EQ(Repository(at("main")).contents_at("base", "ext/lib/l.c"), "1\n");
}

TEST_F(Checkouts, NamesAMovedSubmoduleWhoseBaseIsMissing) {
  add_submodule();
  const std::string old = sh("git -C ext/lib rev-parse HEAD");
  sh("git -C ext/lib checkout -q main && save && git clone -q . ../copy");
  const auto unreadable = [&](const std::string& base) {
    return Repository(at("copy")).changes_since(base, {}).unreadable_submodules;
  };
  EXPECT_THAT(unreadable("HEAD"), IsEmpty());
  EXPECT_THAT(unreadable("base"), ElementsAre(Pair("ext/lib", HasSubstr("git submodule update --init"))));
  sh("git submodule -q update --init --depth=1", "copy");
  EXPECT_THAT(unreadable("base"), ElementsAre(Pair("ext/lib", "git -C ext/lib fetch origin " + old)));
}

TEST_F(Checkouts, RefusesWhatItCannotRead) {
  sh("mkdir plain && git init -q empty && git init -q --object-format=sha256 sha && git clone -q --bare main bare",
     ".");
  for (const auto& [folder, message] : std::map<std::string, std::string>{{"plain", "not a git repository"},
                                                                          {"empty", "no commits"},
                                                                          {"sha", "SHA-256"},
                                                                          {"bare", "bare repository"}}) {
    const fs::path path = at(folder);
    EXPECT_THAT([&] { Repository{path}; }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST_F(Checkouts, TrustsAnotherUsersRepositoryOnlyIfGitDoes) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a folder away";
  sh("chown -R 54321 . && touch ../gitconfig");
  setenv("GIT_CONFIG_GLOBAL", at("gitconfig").c_str(), 1);
  setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
  EXPECT_THAT([&] { Repository{at("main")}; }, ThrowsMessage<Error>(HasSubstr("safe.directory")));
  sh("git config --global safe.directory '*'", ".");
  EXPECT_THAT(changes(), IsEmpty());
  unsetenv("GIT_CONFIG_GLOBAL");
  unsetenv("GIT_CONFIG_NOSYSTEM");
}

}  // namespace
}  // namespace flakecov
