#include "runner/judge/flow.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <ranges>

#include "runner/build/touched_files.h"
#include "support/hash.h"

namespace flakecov {
namespace {

// Going through the writers of a path for each of its users is too much where every test writes it.
constexpr size_t most_listed_writers = 16;

mode_t usual_folder_mode() {
  static const mode_t mask = [] {
    const mode_t old = umask(0);
    umask(old);
    return old;
  }();
  return S_IFDIR | (ACCESSPERMS & ~mask);
}

struct stat status_of(std::string_view path) {
  struct stat status{};
  stat(std::string(path).c_str(), &status);
  return status;
}

std::string extended_attributes_of(const std::string& path) {
  const auto whole = [](const auto& ask) {
    std::string text(std::max<ssize_t>(ask(nullptr, 0), 0), '\0');
    if (!text.empty()) text.resize(std::max<ssize_t>(ask(text.data(), text.size()), 0));
    return text;
  };
  std::string attributes;
  for (const std::string& name :
       split(whole([&](char* text, size_t size) { return listxattr(path.c_str(), text, size); }), '\0')) {
    if (name == "security.selinux") continue;  // the machine's choice
    attributes += " " + name + "=" +
                  whole([&](char* text, size_t size) { return getxattr(path.c_str(), name.c_str(), text, size); });
  }
  return attributes.empty() ? "" : " " + hash_text(attributes);
}

// A time is part of the state only if somebody chose it.
std::string attributes_of(const struct stat& status) {
  const bool has_chosen_time = std::abs(status.st_mtime - status.st_ctime) > 1;
  return fmt::format(" {:o} {} {} {}", status.st_mode, status.st_nlink, status.st_uid == geteuid(),
                     has_chosen_time ? status.st_mtime : 0);
}

}  // namespace

Flow::Flow(const BuiltProject& project, const fs::path& root, const PathHistory& history, const BaseView& base,
           const Fingerprints& fingerprints, Catalog& catalog)
    : project_(project),
      root_(root),
      history_(history),
      base_(base),
      fingerprints_(fingerprints),
      catalog_(catalog),
      shared_folders_{root, real_path(project.build_dir), real_path(fs::temp_directory_path())} {}

std::string Flow::display_path(std::string_view path) const {
  for (const std::string& folder : {project_.build_dir, root_.string()}) {
    if (is_within(path, folder) && path.size() > folder.size()) return std::string(path.substr(folder.size() + 1));
  }
  return std::string(path);
}

const std::string& Flow::fingerprint(std::string_view path) {
  const auto [entry, is_new] = fingerprints_by_path_.try_emplace(path);
  if (is_new) entry->second = fingerprints_.of_file(std::string(path));
  return entry->second;
}

// Making a folder harms nobody who then finds it, or a path in it, unless its mode is or was an unusual one.
bool Flow::is_harmless_folder(std::string_view place, std::string_view path, const std::string& user) {
  const mode_t mode = status_of(place).st_mode;
  if (place != path) return !S_ISDIR(mode) || (mode & S_IRWXU) == S_IRWXU;
  return (mode & ~S_ISGID) == usual_folder_mode() && base_.states_found(fingerprint(path), user).empty();
}

std::vector<const Writers*> Flow::other_writers(size_t execution, std::string_view path, const PathUse& use) {
  const std::string& user = history_.nodes()[execution].name();
  std::vector<const Writers*> found;
  for (std::string_view place = path; !place.empty(); place = folder_of(place)) {
    const Writers* writers = history_.writers_of(place);
    const auto lies_within = [&](const fs::path& shared) { return is_within(shared, place); };
    if (writers == nullptr || !writers->any_but(execution) || std::ranges::any_of(shared_folders_, lies_within))
      continue;
    shared_.insert(place);
    // Renaming or removing a folder touches all that is in it.
    if (use.missed || !writers->only_created || !is_harmless_folder(place, path, user)) found.push_back(writers);
  }
  const Writers* into = use.listed ? history_.writers_into(path) : nullptr;
  if (into != nullptr && into->any_but(execution)) found.push_back(into);
  return found;
}

// Empty if it is not known.
std::string Flow::state_found(size_t execution, std::string_view path, const PathUse& use) {
  if (use.found_absent()) return absent_state;
  if (use.missed || use.listed) return "";
  if (!use.looked && !use.read) return "present";
  const struct stat status = status_of(path);
  if (S_ISDIR(status.st_mode))
    return fmt::format("folder {:o}", status.st_mode) + extended_attributes_of(std::string(path));
  const Writers* writers = history_.writers_of(path);
  if (writers != nullptr && !writers->all_before({execution, history_.nodes()[execution].lifetime()})) return "";
  const auto [entry, is_new] = contents_.try_emplace(path);
  constexpr off_t largest_compared = 64 << 20;
  if (is_new && S_ISREG(status.st_mode) && status.st_size <= largest_compared) {
    entry->second = hash_file(path) + attributes_of(status) + extended_attributes_of(std::string(path));
  }
  return entry->second;
}

void Flow::add_lapsed_writers(Link& link, std::string_view path, const std::string& user) {
  const auto [lapsed, is_new] = lapsed_.try_emplace(path);
  if (is_new) lapsed->second = base_.writers(fingerprint(path));
  if (const Writers* writers = is_new ? history_.writers_of(path) : nullptr) {
    for (const Writers::Entry& writer : writers->all()) lapsed->second.erase(history_.nodes()[writer.execution].name());
  }
  for (const std::string& name : lapsed->second | std::views::take(most_listed_writers)) {
    if (name == user) continue;
    link.lapsed_writers.insert(name);
    link.from_the_past.add(
        catalog_.id_of(Change{.kind = "test-order",
                              .detail = fmt::format("{} no longer writes {}", name, display_path(path)),
                              .weak = true}));
  }
}

void Flow::link_path(size_t execution, std::string_view path, const PathUse& use) {
  const PathHistory::Node& user = history_.nodes()[execution];
  const Writers::Entry self{execution, user.lifetime()};
  const std::vector<const Writers*> others = other_writers(execution, path, use);
  const auto tainted =
      project_.tainted_files.empty() ? project_.tainted_files.end() : project_.tainted_files.find(std::string(path));
  const bool is_tainted =
      tainted != project_.tainted_files.end() && std::ranges::count(tainted->second.seen_at, project_.base) == 0;
  const bool has_company =
      std::ranges::any_of(others, [&](const Writers* writers) { return writers->any_beside(self); });
  if (!use.learnt() && !(use.read_back && has_company)) return;

  Link link{.path = path, .interval = use.interval};
  for (std::string_view place = path; !place.empty() && use.learnt(); place = use.missed ? folder_of(place) : "") {
    add_lapsed_writers(link, place, user.name());
  }
  if (others.empty() && !is_tainted && link.lapsed_writers.empty()) return;

  const std::string state = has_company ? "" : state_found(execution, path, use);
  if (!state.empty() && user.round == 0) found_[fingerprint(path)][user.name()].insert(state);
  const std::set<std::string> then = base_.states_found(fingerprint(path), user.name());
  if (then.contains(state) || project_.reproduced_files.contains(std::string(path))) return;
  if (is_tainted) link.from_the_past.add(catalog_.id_of(tainted->second.change));

  // One that now comes too late has left the path otherwise than at the base.
  const bool all_count = !state.empty() && !then.empty();
  for (const Writers* writers : others) {
    if (writers->all().size() > most_listed_writers) {
      if (all_count || writers->any_beside(self) || (use.learnt() && writers->any_before(self)))
        link.crowds.push_back(writers);
      if (writers != history_.writers_of(path) || !writers->any_beside(self)) continue;
    }
    for (const auto& [writer, lifetime] : writers->all()) {
      const bool is_beside = lifetime.overlaps(self.lifetime);
      const bool is_earlier = use.learnt() && lifetime.ended_before(self.lifetime);
      const bool counts = is_beside || ((is_earlier || all_count) && writers->all().size() <= most_listed_writers);
      if (writer == execution || !counts) continue;
      link.writers.push_back(writer);
      const bool has_own_address = use.first_write == Access::create && is_address(path);
      if (is_beside && writers == history_.writers_of(path) && !has_own_address) link.beside.push_back(writer);
    }
  }
  nodes_[execution].links.push_back(std::move(link));
}

// It may have read whatever was written before it ended.
void Flow::link_unwatched(size_t execution) {
  const Lifetime& lifetime = history_.nodes()[execution].lifetime();
  Link link{.interval = 0};
  for (size_t other = 0; other < nodes_.size() && link.writers.size() < most_listed_writers; ++other) {
    const PathHistory::Node& node = history_.nodes()[other];
    if (other == execution || nodes_[other].own.met.empty() || lifetime.ended_before(node.lifetime())) continue;
    const auto written = std::ranges::find_if(node.scan->uses, [](const auto& use) {
      std::error_code missing;
      return use.second.first_write && (use.second.first_write == Access::remove || fs::exists(use.first, missing));
    });
    if (written == node.scan->uses.end()) continue;
    if (link.writers.empty()) link.path = written->first;
    link.writers.push_back(other);
  }
  if (!link.writers.empty()) nodes_[execution].links.push_back(std::move(link));
}

// Their writes show only in the files that they leave, and only where no other test has written since.
void Flow::link_to_unwatched(size_t execution, const std::vector<size_t>& unwatched) {
  const PathHistory::Node& user = history_.nodes()[execution];
  std::vector<size_t> writers;
  for (const size_t other : unwatched) {
    const bool is_in_time = other != execution && !user.lifetime().ended_before(history_.nodes()[other].lifetime());
    if (is_in_time && writers.size() < most_listed_writers) writers.push_back(other);
  }
  for (const auto& [path, use] : user.scan->uses) {
    const auto holds = [&, path = path](const fs::path& folder) { return is_within(path, folder); };
    if (writers.empty() || !use.learnt() || std::ranges::none_of(shared_folders_, holds)) continue;
    const auto may_have_written = [&, changed = change_time_of(std::string(path))](size_t writer) {
      return changed + longest_tick >= history_.nodes()[writer].lifetime().start;
    };
    if (status_of(path).st_mode == 0 || std::ranges::any_of(writers, may_have_written))
      nodes_[execution].links.push_back({.path = path, .interval = use.interval, .writers = writers});
  }
}

void Flow::link_paths(size_t execution) {
  const Scan& scan = *history_.nodes()[execution].scan;
  for (const auto& [path, use] : scan.uses) link_path(execution, path, use);
  if (scan.has_unwatched_program) link_unwatched(execution);
}

void Flow::add_round(const std::vector<Own>& owns) {
  const size_t first = nodes_.size();
  for (const Own& own : owns) {
    by_name_[history_.nodes()[nodes_.size()].name()].push_back(nodes_.size());
    nodes_.push_back({.own = own, .carried = own.met});
  }
  contents_.clear();
  std::vector<size_t> unwatched;
  for (size_t execution = 0; execution < nodes_.size(); ++execution) {
    if (history_.nodes()[execution].scan->has_unwatched_program && !nodes_[execution].own.met.empty())
      unwatched.push_back(execution);
  }
  for (size_t execution = first; execution < nodes_.size(); ++execution) {
    link_paths(execution);
    link_to_unwatched(execution, unwatched);
  }
  for (bool grew = true; grew;) {
    grew = false;
    from_crowds_.clear();
    for (size_t i = first; i < nodes_.size(); ++i) {
      grew |= nodes_[i].carried.add(through_prerequisites(i));
      for (const Link& link : nodes_[i].links) grew |= nodes_[i].carried.add(brought_by(link));
    }
  }
}

Reach Flow::carried_by(const std::string& name) const {
  Reach reach;
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    for (const size_t execution : found->second) reach.add(nodes_[execution].carried);
  }
  return reach;
}

Reach Flow::brought_by(const Link& link) {
  Reach reach = link.from_the_past;
  for (const std::string& name : link.lapsed_writers) reach.add(carried_by(name));
  for (const size_t writer : link.writers) reach.add(nodes_[writer].carried);
  for (const Writers* crowd : link.crowds) {
    const auto [from_crowd, is_new] = from_crowds_.try_emplace(crowd);
    for (size_t at = 0; is_new && at < crowd->all().size(); ++at)
      from_crowd->second.add(nodes_[crowd->all()[at].execution].carried);
    reach.add(from_crowd->second);
  }
  return reach;
}

Reach Flow::through_prerequisites(size_t execution) const {
  Reach reach;
  for (const std::string& name : history_.nodes()[execution].trial->execution.test.prerequisites)
    reach.add(carried_by(name));
  return reach;
}

std::multimap<size_t, Flow::Import> Flow::through_paths(size_t execution) {
  std::multimap<size_t, Import> by_interval;
  for (const Link& link : nodes_[execution].links) {
    Import import{.reach = brought_by(link)};
    if (import.reach.empty() && link.beside.empty()) continue;
    const std::string path = display_path(link.path);
    const auto is_reached = [&](size_t writer) { return writer != execution && !nodes_[writer].own.met.empty(); };
    std::vector<size_t> writers = link.writers;
    for (const Writers* crowd : link.crowds) {
      const auto reached = std::ranges::find_if(crowd->all(), is_reached, &Writers::Entry::execution);
      writers.push_back((reached == crowd->all().end() ? crowd->all().front() : *reached).execution);
    }
    std::ranges::partition(writers, is_reached);
    const bool is_sure = history_.nodes()[execution].scan->uses.contains(link.path);
    import.route = writers.empty()
                       ? fmt::format("it used {}, which tells of", path)
                       : fmt::format("it {} {} with the test {}, which reached", is_sure ? "shares" : "may share", path,
                                     history_.nodes()[writers.front()].name());
    for (const size_t writer : link.beside) {
      const Own& own = nodes_[writer].own;
      const std::string& name = history_.nodes()[writer].name();
      const bool is_new_here = catalog_.has_strong_change(own.met) && !base_.places({"", name}).empty() &&
                               !base_.writers(fingerprint(link.path)).contains(name);
      if (base_.ran_alone(name) && base_.ran_alone(history_.nodes()[execution].name())) {
        import.meetings.add(catalog_.id_of(
            Change{.kind = "test-order",
                   .detail = fmt::format("the test {} now runs beside it, and uses {} too", name, path)}));
      }
      if (!own.is_new && !own.is_redefined && !is_new_here) continue;
      import.collisions.add(catalog_.id_of(Change{.kind = "test-order",
                                                  .detail = fmt::format("the {} test {} used {} at the same time",
                                                                        own.is_new ? "new" : "changed", name, path)}));
    }
    by_interval.emplace(link.interval, std::move(import));
  }
  return by_interval;
}

std::set<size_t> Flow::upstream(size_t execution) const {
  std::set<size_t> found;
  std::set<const Writers*> crowds;
  std::vector<size_t> pending = {execution};
  const auto visit = [&](size_t other) {
    if (other != execution && history_.nodes()[other].round <= history_.nodes()[execution].round &&
        found.insert(other).second) {
      pending.push_back(other);
    }
  };
  const auto visit_named = [&](const std::string& name) {
    if (const auto named = by_name_.find(name); named != by_name_.end()) std::ranges::for_each(named->second, visit);
  };
  const auto visit_writer = [&](size_t writer) {
    if (!nodes_[writer].carried.empty()) visit(writer);
  };
  while (!pending.empty()) {
    const size_t next = pending.back();
    pending.pop_back();
    std::ranges::for_each(history_.nodes()[next].trial->execution.test.prerequisites, visit_named);
    for (const Link& link : nodes_[next].links) {
      std::ranges::for_each(link.writers, visit_writer);
      std::ranges::for_each(link.lapsed_writers, visit_named);
      for (const Writers* crowd : link.crowds) {
        if (crowds.insert(crowd).second) std::ranges::for_each(crowd->all(), visit_writer, &Writers::Entry::execution);
      }
    }
  }
  return found;
}

std::set<size_t> Flow::rivals(size_t execution) const {
  std::set<size_t> found;
  for (const Link& link : nodes_[execution].links) found.insert(link.beside.begin(), link.beside.end());
  return found;
}

void Flow::fill_schedule(Schedule& schedule) const {
  schedule.found = found_;
  for (const std::string_view path : shared_) {
    std::set<std::string>& names = schedule.writers[fingerprints_.of_file(std::string(path))];
    for (const Writers::Entry& writer : history_.writers_of(path)->all())
      names.insert(history_.nodes()[writer.execution].name());
  }
}

}  // namespace flakecov
