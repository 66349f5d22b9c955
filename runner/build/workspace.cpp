#include <sys/utsname.h>

#include <algorithm>
#include <chrono>

#include "runner/build/assessment.h"
#include "runner/build/backdating.h"
#include "runner/build/base_choice.h"
#include "runner/build/build.h"
#include "runner/build/changed_symbols.h"
#include "runner/build/mentions.h"
#include "runner/build/own_folders.h"
#include "runner/build/staleness.h"
#include "runner/build/work_tree.h"
#include "support/error.h"
#include "support/hash.h"

namespace flakecov {
namespace {

// What `flakecov build` leaves for `flakecov test`.
struct SavedBuild {
  BuiltProject project;
  std::string root;
  std::string sources;  // identifies the commit and the edits on top of it
  std::set<std::string> products;
  ManifestBlobs blobs;
};
FLAKECOV_RECORD(SavedBuild, project, root, sources, products, blobs)

std::string platform() {
  utsname system{};
  uname(&system);
  return std::string(system.sysname) + " " + system.machine;
}

}  // namespace

struct Workspace::State {
  const Settings& settings;
  Store& store;
  Progress& progress;
  const Repository repository{settings.root};
  const StateFolder state = open_state_folder(settings);
  const FileLock lock{state.path() / "lock"};
  const fs::path cache_dir = open_cache_folder(settings, state);
  const PortablePaths paths{repository.root(), settings.build_dir};
  FileHashes hashes{state.path() / "hashes", paths};
  WorkTree tree{settings, repository, cache_dir};
  Leftovers leftovers{state.path() / "leftovers"};
  KeptObjects kept{state, hashes};

  std::unique_ptr<BuildSystem> system;
  Session session;
  std::optional<Manifest> base_manifest;
  std::optional<BuildActivity> activity;  // only a build with a trusted base and no manifest is watched
  BuiltProject project;
  PathHashes made_files;
  std::set<std::string> archives;
  ManifestBlobs blobs;
  std::string records_stamp;  // when they were last assessed

  std::string stamp_of_records() const { return file_stamp(state.units()) + file_stamp(state.links()); }
  fs::path saved_build() const { return state.path() / "build"; }
  fs::path saved_activity() const { return state.path() / "activity"; }
  const Manifest* base() const { return base_manifest ? &*base_manifest : nullptr; }

  void run(const Command& command) {
    run_build_command(command, state.path() / "build.log", progress, activity ? &*activity : nullptr);
  }

  void configure() {
    progress.stage("Configuring");
    project = {.system = system->name(),
               .build_dir = settings.build_dir,
               .commit = repository.head(),
               .branch = repository.branch(),
               .trust_base = settings.trust_base};
    const ChangeSet edits = tree.changes_since(project.commit);
    project.dirty = !edits.files.empty() || !edits.unreadable_submodules.empty();
    tree.adopt_new_files();
    // Globs are read only while configuring, and so may be any file, with no word to the build system.
    const bool same_files = is_configured_as(state.path() / "sources", {tree.describe_surroundings(edits)});
    system->configure([&](const Command& command) { run(command); }, !same_files);
    project.configuration = system->toolchain() + ", " + platform();
    Words options = settings.configure_args;
    append(options, {settings.preset, settings.build_command, settings.source_dir.lexically_relative(settings.root)});
    project.options = hash_text(paths.portable(join(options, "\n")));
  }

  void load_base() {
    const auto baseline =
        project.base.empty() ? std::nullopt : store.baseline(project.base, project.configuration, project.options);
    base_manifest = baseline ? unpack_manifest(baseline->manifest, store, paths, state) : std::nullopt;
  }

  void open_session() {
    const Session previous = load_record<Session>(state.session()).value_or(Session{});
    if (previous.base != project.base) {
      kept.retire_slots();
      for (const fs::path& path : {state.base_contents(), state.path() / "surveys"}) fs::remove_all(path);
    }
    load_base();
    session = {.root = repository.root(),
               .build_dir = settings.build_dir,
               .cache_dir = cache_dir,
               .base = project.base,
               .has_manifest = base_manifest.has_value(),
               .whole_classes = settings.granularity == Granularity::whole_class};
    update_change();
    if (previous.change_id == session.change_id) session.seekers = previous.seekers;
    fs::remove_all(state.wanted("").parent_path());
    // A ccache in front of the wrapper hashes this, and so never answers in the wrapper's place.
    write_file(state.path() / "nonce", std::to_string(std::chrono::system_clock::now().time_since_epoch().count()));

    if (project.base.empty() || base_manifest) {
      fs::remove(saved_activity());
      return;
    }
    // A step that is up to date does not run, so what it reads is known only if it was watched when it did.
    activity =
        load_record<BuildActivity>(saved_activity()).value_or(BuildActivity{.incomplete = fs::exists(state.units())});
    if (previous.base != project.base) activity->hits.clear();
    system->configure([&](const Command& command) { run(command); }, true);
  }

  // A build may rewrite tracked files, so this is repeated after each round.
  void update_change() {
    const ChangeSet changes = tree.changes_since(project.base.empty() ? project.commit : project.base);
    describe_change(project.base.empty() ? ChangeSet{} : changes, repository, state, session);
    project.doubts.clear();
    for (const auto& [path, remedy] : changes.unreadable_submodules) {
      project.doubts.push_back({"submodule", "the submodule " + path + " has moved, and cannot be compared", remedy});
    }
  }

  Environment build_environment() const {
    Environment environment = system->build_command().environment;
    const std::string extra_files = environment_value("CCACHE_EXTRAFILES");
    environment["CCACHE_EXTRAFILES"] =
        (extra_files.empty() ? "" : extra_files + ":") + (state.path() / "nonce").string();
    environment[session_variable] = state.path();
    environment["FLAKECOV_WRAPPED"] = std::nullopt;
    return environment;
  }

  // Returns whether the build must run (again).
  bool prepare_round(BuildRecords& records, bool is_first) {
    if (auto seekers = find_seekers(records, session); !std::ranges::includes(session.seekers, seekers)) {
      session.seekers.merge(seekers);
      records.reload();
    }
    save_record(state.session(), session);  // a survey reads it
    // Before the first round, the links are those of another change.
    SymbolChanges symbols;
    if (!is_first) compare_links(records, base(), session, state, symbols);
    symbols = changed_symbols(records, session, std::move(symbols));
    symbols.empty() ? void(fs::remove(state.symbols())) : save_record(state.symbols(), symbols);
    return remove_stale_outputs(records, symbols, session, state, kept, is_first) || is_first;
  }

  std::set<std::string> untracked_files() const {
    std::set<std::string> files = files_in_build_folder(settings.build_dir, state, *system);
    for (const std::string& file : tree.untracked_files()) {
      const Words parts = split(session.display_path(file), '/');
      if (std::ranges::none_of(parts, [&](const auto& part) { return system->is_bookkeeping(part); }))
        files.insert(file);
    }
    return files;
  }

  // What one round finds can call for probes in other units, and those can find more.
  void build_until_settled() {
    constexpr int most_rounds = 8;
    progress.stage("Building");
    Command command = system->build_command();
    command.environment = build_environment();
    const bool is_new_folder = !fs::exists(state.units()) || !fs::exists(state.links());
    BuildRecords records(session, state, hashes);
    for (int round = 0; round < most_rounds && prepare_round(records, round == 0); ++round) {
      std::optional<Backdating> backdating;
      if (round == 0 && system->builds_anywhere()) backdating.emplace(untracked_files(), records);
      if (round == 0 && is_new_folder && !system->builds_anywhere())
        backdating.emplace(binaries_in_folder(settings.build_dir), records);
      run(command);
      if (activity) save_record(saved_activity(), *activity);
      update_change();
      backdating.reset();
      records.reload();
    }
    take_stock(records);
    assess(records);
  }

  void take_stock(const BuildRecords& records) {
    archives = untracked_files();
    made_files = hash_made_files(archives, records, &leftovers, hashes);
    std::erase_if(archives, [](const std::string& file) { return !file.ends_with(".a"); });
  }

  void assess(const BuildRecords& records, PathHashes later_files = {}) {
    Manifest head = manifest_of(records, made_files, hashes);
    head.later_files = std::move(later_files);
    const BuildFacts facts{session, state, records, head, base(), archives, hashes};
    project.uncertain_inputs.clear();
    project.idle_slots = kept.idle_slots(records, session);
    kept.remember(records, session);
    assess_files(facts, project);
    assess_programs(facts, project);
    assess_objects(facts, project);
    if (activity) assess_without_manifest(facts, *activity, project);
    if (!project.dirty) blobs = pack_manifest(head, repository, paths);
    store_blobs();
    hashes.save();
    records_stamp = stamp_of_records();
  }

  void store_blobs() {
    project.manifest = blobs.manifest;
    project.blobs.clear();
    for (const auto& [key, contents] : blobs.contents) project.blobs.push_back(store.put_blob(contents));
  }

  bool tests_may_build() const { return system->builds_anywhere(); }
};

Workspace::Workspace(const Settings& settings, Store& store, Progress& progress)
    : state_(new State{settings, store, progress}) {
  state_->system = open_build_system(settings, state_->state);
}

Workspace::~Workspace() = default;

BuiltProject Workspace::build() {
  State& s = *state_;
  const auto started = std::chrono::steady_clock::now();
  fs::remove(s.saved_build());
  s.configure();
  choose_base(s.settings, s.repository, s.store, s.project);
  s.open_session();
  s.build_until_settled();
  s.project.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  const std::string sources = s.tree.describe_sources();
  save_record(s.saved_build(), SavedBuild{s.project, s.repository.root(), sources, s.tree.products(), s.blobs});
  if (s.tests_may_build()) s.project.test_environment = s.build_environment();
  return s.project;
}

BuiltProject Workspace::load() {
  State& s = *state_;
  const std::string remedy = "; run `flakecov build` again";
  auto saved = load_record<SavedBuild>(s.saved_build());
  const auto session = load_record<Session>(s.state.session());
  if (!saved || !session) {
    throw Error("there is no finished build in " + s.settings.build_dir.string() + "; run `flakecov build` first");
  }
  if (saved->root != s.repository.root() || saved->project.build_dir != s.settings.build_dir) {
    throw Error("the build was made in " + saved->project.build_dir + " for the sources in " + saved->root +
                "; its tests run only at those same paths");
  }
  s.tree.add_products(saved->products);
  if (saved->sources != s.tree.describe_sources()) {
    throw Error("the sources have changed since the build" + remedy);
  }
  for (const Module& module : saved->project.modules) {
    if (fs::exists(module.path) && s.hashes.exact(module.path) != module.hash) {
      throw Error(module.path + " has changed since the build" + remedy);
    }
  }
  s.tree.adopt_new_files();
  s.session = *session;
  s.project = std::move(saved->project);
  s.blobs = std::move(saved->blobs);
  s.store_blobs();
  if (s.tests_may_build()) {
    s.load_base();
    s.activity = load_record<BuildActivity>(s.saved_activity());
    s.take_stock(BuildRecords(s.session, s.state, s.hashes));
    s.project.test_environment = s.build_environment();
    s.records_stamp = s.stamp_of_records();
  }
  return s.project;
}

BuiltProject Workspace::after_tests(const std::vector<std::string>& written) {
  State& s = *state_;
  s.leftovers.add(written, s.session);
  const bool wrote_in_tree = std::ranges::any_of(written, [&](const std::string& path) {
    return is_within(path, s.repository.root()) && !is_within(path, s.settings.build_dir);
  });
  const bool built_more = s.tests_may_build() && s.records_stamp != s.stamp_of_records();
  if (wrote_in_tree || built_more) s.tree.changes_since(s.project.commit);
  if (built_more) {
    const BuildRecords records(s.session, s.state, s.hashes);
    PathHashes later_files = hash_made_files(s.untracked_files(), records, nullptr, s.hashes);
    for (const auto& [path, hash] : s.base() != nullptr ? s.base()->later_files : PathHashes{}) {
      if (later_files.contains(path) && later_files.at(path) == hash) s.project.reproduced_files.insert(path);
    }
    std::erase_if(later_files, [&](const auto& file) { return s.made_files.contains(file.first); });
    s.assess(records, std::move(later_files));
  }
  return s.project;
}

}  // namespace flakecov
