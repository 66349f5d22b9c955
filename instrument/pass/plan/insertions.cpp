#include "instrument/pass/plan/insertions.h"

namespace flakecov {
namespace {

bool are_weak(const std::set<Change>& changes) { return std::ranges::all_of(changes, &Change::weak); }

void insert_at(const Site& site, const std::string& statements, std::set<Insertion>& insertions) {
  // At one offset, inner braces close first, and then outer ones open.
  const auto open = [&](int rank, const std::string& text) { insertions.insert({site.file, site.offset, rank, text}); };
  const auto close = [&](int rank, const std::string& text) {
    insertions.insert({site.file, site.end_offset, -rank, text});
  };
  const int rank = 2 * site.depth + 1;
  switch (site.form) {
    case SiteForm::statement:
    case SiteForm::declaration:
      return open(rank, statements);
    case SiteForm::braces:
      open(rank, "{" + statements);
      return close(rank, "}");
    case SiteForm::else_branch:
      open(rank - 1, "{");
      return close(rank - 1, "}else{" + statements + "}");
    case SiteForm::default_case:
      return open(rank - 1, "default:" + statements + "break;");
  }
}

}  // namespace

void write_probes(const std::map<int, std::set<Change>>& probes, const std::vector<Site>& sites, const Session& session,
                  const SlotSource& slots_for, PassResult& result) {
  if (probes.empty()) return;
  Words owners;
  for (const auto& [number, changes] : probes) {
    // A unit in which everything counts as changed needs only one slot.
    const Change& first = *changes.begin();
    const bool is_whole_unit = changes.size() == 1 && first.kind == "flags";
    owners.push_back(is_whole_unit ? first.file : sites[number].key() + (are_weak(changes) ? "w" : ""));
  }
  const std::vector<uint32_t> slots = slots_for(owners);
  auto next_slot = slots.begin();
  std::map<int, std::string> own_text;
  std::map<int, std::string> hoisted_text;
  for (const auto& [number, changes] : probes) {
    const Site& site = sites[number];
    const uint32_t slot = *next_slot++;
    for (const Change& change : changes) {
      if (change.weak == are_weak(changes)) {
        result.findings.probes.insert({slot, change, session.display_path(site.place.file), site.place.line});
      }
    }
    const std::string hit =
        std::string(site.in_constexpr ? constexpr_hit_macro : hit_macro) + "(" + std::to_string(slot) + ")";
    if (site.loop != no_site) {
      hoisted_text[site.loop] += "{" + site.loop_entry_check + "{" + hit + ";}}";
    } else if (site.form == SiteForm::declaration) {
      own_text[number] =
          "int __flakecov_" + std::to_string(site.offset) + " __attribute__((__unused__))=(" + hit + ",0);";
    } else {
      own_text[number] = hit + ";";
    }
  }
  for (const auto& [loop, text] : hoisted_text) own_text[loop] += text;
  for (const auto& [number, text] : own_text) {
    insert_at(sites[number], " " + text, result.insertions);
    result.reshapes_statements |= sites[number].form > SiteForm::declaration;
  }
}

}  // namespace flakecov
