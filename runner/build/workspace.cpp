#include <sys/utsname.h>

#include <algorithm>
#include <chrono>

#include "instrument/records/pass_job.h"
#include "runner/build/assessment.h"
#include "runner/build/backdating.h"
#include "runner/build/base_choice.h"
#include "runner/build/build.h"
#include "runner/build/build_variables.h"
#include "runner/build/configurer.h"
#include "runner/build/entry_probed_links.h"
#include "runner/build/leftovers.h"
#include "runner/build/mentions.h"
#include "runner/build/own_folders.h"
#include "runner/build/refinement.h"
#include "runner/build/stale_outputs.h"
#include "runner/build/staleness.h"
#include "runner/build/step_inputs.h"
#include "runner/build/touched_files.h"
#include "runner/build/tree_guard.h"
#include "runner/file_kinds.h"
#include "support/error.h"
#include "support/hash.h"

namespace flakecov {
namespace {

// What `flakecov build` leaves for `flakecov test`.
struct SavedBuild {
  BuiltProject project;
  std::string root;
  TreeState tree;
  std::set<std::string> products;
  ManifestBlobs blobs;
};
FLAKECOV_RECORD(SavedBuild, project, root, tree, products, blobs)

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
  KeptObjects kept{state};
  Configurer configurer{settings, state};
  StepInputs steps{settings, state, hashes};
  TreeGuard guard{tree};

  std::unique_ptr<BuildSystem> system;
  Session session;
  std::optional<Manifest> base_manifest;
  std::optional<BuildActivity> activity;  // only a build with a trusted base and no manifest is watched
  BuiltProject project;
  BuildOutputs outputs;
  std::set<std::string> linked;
  uint64_t tests_since = 0;  // whatever changes from this time on is the tests' doing
  ManifestBlobs blobs;
  SymbolChanges symbols;      // between links
  bool was_repeated = false;  // the build command ran twice
  std::string records_stamp;  // when they were last assessed

  std::string stamp_of_records() const { return file_stamp(state.units()) + file_stamp(state.links()); }
  fs::path saved_build() const { return state.path() / "build"; }
  fs::path saved_activity() const { return state.path() / "activity"; }
  fs::path saved_outputs() const { return state.path() / "outputs"; }
  fs::path saved_times() const { return state.path() / "build-times"; }
  fs::path distrust_mark() const { return state.path() / "distrusted"; }
  const Manifest* base() const { return base_manifest ? &*base_manifest : nullptr; }

  void run(const Command& command, BuildActivity* seen) {
    // Without a manifest, a full trace would cost verdicts.
    const int trace_megabytes = activity ? 512 : 64;
    run_build_command(command, lock, state.path() / "build.log", progress, seen, trace_megabytes);
  }

  // Only a folder of our own can be swept.
  bool watches_steps() const { return is_default_build_folder(settings) && !system->builds_anywhere(); }

  void run_build(const Command& command) {
    if (!watches_steps()) return run(command, activity ? &*activity : nullptr);
    BuildActivity seen;
    try {
      run(command, &seen);
    } catch (const Error&) {
      steps.add(seen);
      throw;
    }
    steps.add(seen);
    if (activity) activity->add(std::move(seen));
  }

  bool changes_more_than_code() const {
    return std::ranges::any_of(session.changed, [](const auto& file) { return !is_code_or_document(file.first); });
  }

  // Has all but the objects made again.
  void renew() {
    configurer.outdate();
    steps.remove_outputs();
  }

  bool tests_replaced_output() { return watches_steps() && leftovers.replace_output_in(settings.build_dir, hashes); }

  void remove_leftovers() {
    if (watches_steps()) leftovers.remove_from(settings.build_dir);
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
    const TreeFiles files = tree.describe_files(edits);
    if (change_has_set_variable(state.path() / "variables", repository, tree)) {
      outdate_objects(state);
      configurer.outdate();
    }
    if ((watches_steps() && (steps.are_outdated() || fs::exists(distrust_mark()))) || tests_replaced_output()) renew();
    remove_leftovers();
    if (system->builds_anywhere()) outdate_objects_unless(files.makefiles, state);
    configurer.configure(*system, files, !steps.is_partial(), [&](const Command& command) {
      BuildActivity seen;
      run(command, &seen);
      return seen;
    });
    project.configuration = system->toolchain() + ", " + platform();
    Words options = settings.configure_args;
    append(options, {settings.preset, settings.build_command, settings.source_dir.lexically_relative(settings.root)});
    project.options = hash_text(paths.portable(join(options, "\n")));
  }

  void load_base() {
    const auto baseline =
        project.base.empty() ? std::nullopt : store.baseline(project.base, project.configuration, project.options);
    base_manifest = baseline ? unpack_manifest(baseline->manifest, store, paths, state) : std::nullopt;
    project.base_is_partial = base_manifest && !base_manifest->is_whole();
  }

  Granularity granularity() {
    if (settings.granularity == Granularity::function || can_run_pass()) return settings.granularity;
    project.notes.emplace_back(
        "Clang's libraries are missing, so whole functions are probed, as with --granularity function.");
    return Granularity::function;
  }

  void open_session() {
    const Session previous = load_record<Session>(state.session()).value_or(Session{});
    if (previous.base != project.base) {
      kept.retire_slots();
      for (const fs::path& path : {state.base_contents(), state.path() / "surveys", saved_times()})
        fs::remove_all(path);
    }
    load_base();
    session = {.root = repository.root(),
               .build_dir = settings.build_dir,
               .cache_dir = cache_dir,
               .base = project.base,
               .has_manifest = base_manifest.has_value(),
               .granularity = granularity()};
    if (base_manifest) session.widely_read = widely_read_files(*base_manifest);
    update_change();
    if (previous.change_id == session.change_id) session.seekers = previous.seekers;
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
    system->configure([&](const Command& command) { run(command, &*activity); }, true);
  }

  // A build may rewrite tracked files, so this is repeated after it.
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

  // Returns whether it removed anything.
  bool remove_stale(BuildRecords& records, bool before_build) {
    auto seekers = find_seekers(records, base(), session);
    if (!std::ranges::includes(session.seekers, seekers)) {
      session.seekers.merge(seekers);
      records.reload();
    }
    save_record(state.session(), session);  // a survey reads it
    // Before the build, the links may be those of another change.
    if (!before_build) compare_links(records, base(), session, state, symbols);
    add_symbols_between_links(records, session, symbols);
    symbols.empty() ? void(fs::remove(state.symbols())) : save_record(state.symbols(), symbols);
    return remove_stale_outputs(records, symbols, session, state, kept, before_build);
  }

  std::set<std::string> paths_in_build_folder() const {
    return paths_below(settings.build_dir,
                       [&](const fs::path& path) { return path.native() == state.path().native(); });
  }

  std::set<std::string> untracked_paths() const {
    std::set<std::string> found = paths_in_build_folder();
    found.merge(tree.untracked_paths([&](const fs::path& folder) {
      return std::ranges::any_of(linked, [&](const std::string& program) { return is_within(program, folder); });
    }));
    return found;
  }

  // Besides objects, programs and the build system's own.
  bool has_made_files_since(uint64_t time, const BuildRecords& records) {
    std::set<std::string> made;
    for (const auto& [path, touch] : files_touched_since(time - 1, untracked_paths(), {})) made.insert(path);
    return std::ranges::any_of(describe_outputs(made, records, hashes), [](const auto& output) {
      return output.second.kind == OutputKind::file && !contains(output.first, "/CMakeFiles/");
    });
  }

  void build() {
    progress.stage("Building");
    Command command = system->build_command();
    command.environment = build_environment();
    const bool is_new_folder = !fs::exists(state.units()) || !fs::exists(state.links());
    BuildRecords records(session, state, hashes);
    if (watches_steps()) steps.start_build(records, project.commit);
    const auto build_once = [&](const std::set<std::string>& backdated) {
      std::optional<Backdating> backdating(std::in_place, backdated, records);
      run_build(command);
      configurer.note_cache(*system);
      if (activity) save_record(saved_activity(), *activity);
      update_change();
      backdating.reset();
      records.reload();
    };
    remove_stale(records, true);
    const uint64_t started = file_system_time(state.path() / "build-started");
    build_once(system->builds_anywhere() ? untracked_paths()
               : is_new_folder           ? paths_in_build_folder()
                                         : std::set<std::string>{});
    // A few probes are known only now, such as those for a plug-in's symbols. But a second run also mends steps that a
    // commit has put in the wrong order, and only a folder of our own can then be made afresh.
    const bool may_repeat = watches_steps() || !changes_more_than_code() || !has_made_files_since(started, records);
    was_repeated = may_repeat && remove_stale(records, false);
    if (was_repeated) build_once({});
    save_record(state.session(), session);
    guard.check_after_build(project);
    take_stock(records);
    assess(records);
  }

  void build_where_globs_allow() {
    try {
      build();
    } catch (const Error&) {
      if (pending_interrupt() != 0 || !configurer.lists_own_folder() || !move_build_folder_out(settings)) throw;
      progress.note("The project's globs reach into .flakecov, so the build moves to " +
                    real_path(settings.build_dir).string());
      throw BuildFolderMoved{};
    }
  }

  // Returns whether the folder may hold stale outputs.
  bool configure_and_build() {
    configure();
    choose_base(settings, repository, store, project);
    open_session();
    build_where_globs_allow();
    // Steps in the wrong order come right the second time.
    return watches_steps() && (steps.finish_build(outputs, project.idle_slots, session.change_id) ||
                               (was_repeated && changes_more_than_code()));
  }

  void take_stock(const BuildRecords& records) {
    for (const BuiltLink& link : records.links()) linked.insert(link.output);
    std::set<std::string> found = untracked_paths();
    outputs = leftovers.take_from(found);
    outputs.merge(describe_outputs(found, records, hashes));
    // The build may have rewritten them, or the user. Either way, the tests of this commit saw them as they are now.
    for (const auto& [path, hash] : project.dirty ? TreeState().edits : guard.state().edits) {
      outputs[path] = {OutputKind::edited, 0, hashes.portable(path)};
    }
    save_record(saved_outputs(), outputs);
  }

  void prepare_for_tests() {
    if (tests_may_build()) project.test_environment = build_environment();
    project.taint_record = state.path() / "tainted-files";
    project.tainted_files = load_record<TaintedFiles>(project.taint_record).value_or(TaintedFiles{});
    std::erase_if(project.tainted_files, [](const auto& file) { return file.second.stamp != file_stamp(file.first); });
    tests_since = file_system_time(state.path() / "tests-started");
  }

  // What the test command has built is compared as the build's own outputs are.
  void assess_later_outputs(const std::set<std::string>& found) {
    const BuildRecords records(session, state, hashes);
    BuildOutputs later = describe_outputs(found, records, hashes);
    for (const auto& [path, output] : later) {
      if (output.kind == OutputKind::program || output.kind == OutputKind::object) project.touched_files.erase(path);
    }
    for (const auto& [path, then] : base() != nullptr ? base()->later_outputs : BuildOutputs{}) {
      if (later.contains(path) && later.at(path).contents == then.contents) project.reproduced_files.insert(path);
    }
    std::erase_if(later, [&](const auto& output) { return outputs.contains(output.first); });
    assess(records, std::move(later));
  }

  void assess(const BuildRecords& records, BuildOutputs later_outputs = {}) {
    Manifest head = manifest_of(records, outputs, hashes);
    head.later_outputs = std::move(later_outputs);
    const BuildFacts facts{session, state, records, head, base(), hashes};
    project.uncertain_inputs.clear();
    project.idle_slots = kept.idle_slots(records);
    kept.remember(records);
    assess_files(facts, project);
    assess_programs(facts, project);
    assess_objects(facts, project);
    if (activity) assess_without_manifest(facts, *activity, project);
    if (!project.dirty) blobs = pack_manifest(head, repository, paths, state, store.salt());
    remove_unused_fingerprints(head, base(), state);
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
  const auto real_time = [] {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  };
  const uint64_t started_at = real_time();
  fs::remove(s.saved_build());
  if (s.configure_and_build()) {
    s.progress.note("A step of the build may have left stale files, so all but the objects is made again");
    s.renew();
    s.configure_and_build();
  }
  s.project.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  s.project.build_times = load_record<decltype(s.project.build_times)>(s.saved_times()).value_or(s.project.build_times);
  s.project.build_times[started_at] = real_time();
  save_record(s.saved_times(), s.project.build_times);
  save_record(s.saved_build(), SavedBuild{s.project, s.repository.root(), s.guard.state(), s.tree.products(), s.blobs});
  s.prepare_for_tests();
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
  s.guard.look();
  if (saved->tree.commit != s.guard.state().commit || saved->tree.edits != s.guard.state().edits) {
    throw Error("the sources have changed since the build" + remedy);
  }
  for (const Module& module : saved->project.modules) {
    if (fs::exists(module.path) && s.hashes.exact(module.path) != module.hash) {
      throw Error(module.path + " has changed since the build" + remedy);
    }
  }
  if (s.tests_replaced_output()) throw Error("an earlier run of the tests has altered a file of the build" + remedy);
  s.tree.adopt_new_files();
  s.remove_leftovers();
  s.session = *session;
  s.project = std::move(saved->project);
  s.blobs = std::move(saved->blobs);
  s.store_blobs();
  if (s.tests_may_build()) {
    s.load_base();
    s.activity = load_record<BuildActivity>(s.saved_activity());
    s.take_stock(BuildRecords(s.session, s.state, s.hashes));
    s.records_stamp = s.stamp_of_records();
  }
  s.prepare_for_tests();
  return s.project;
}

void Workspace::refine(BuiltProject& project, const FailureHits& hits) {
  State& s = *state_;
  const std::set<Change> changes = changes_to_refine(project, hits);
  if (changes.empty()) return;
  s.progress.stage("Tracing changed functions to their lines");
  const BuildRecords records(s.session, s.state, s.hashes);
  apply_refinements(refine_changes(changes, project, records, s.session, s.state, s.settings.jobs), project);
}

void Workspace::note_result(bool blocks) {
  const State& s = *state_;
  if (!blocks) fs::remove(s.distrust_mark());
  if (blocks && s.changes_more_than_code()) write_file(s.distrust_mark(), "");
}

BuiltProject Workspace::after_tests(const std::set<std::string>& written) {
  State& s = *state_;
  s.guard.check_after_tests(s.project, written, s.session);
  const std::set<std::string> found = s.untracked_paths();
  s.project.touched_files = files_touched_since(s.tests_since, found, written);
  std::set<std::string> left;
  for (const auto& [path, touch] : s.project.touched_files) left.insert(path);
  if (!left.empty()) {
    if (s.outputs.empty()) s.outputs = load_record<BuildOutputs>(s.saved_outputs()).value_or(BuildOutputs{});
    s.leftovers.add(left, s.outputs);
  }
  s.project.compiled_in_tests = s.tests_may_build() && s.records_stamp != s.stamp_of_records();
  if (s.project.compiled_in_tests) s.assess_later_outputs(found);
  s.tests_since = file_system_time(s.state.path() / "tests-started");
  return s.project;
}

}  // namespace flakecov
