#include "instrument/objects/machine_code.h"

#include <algorithm>
#include <map>
#include <utility>

#include "instrument/objects/symbol_names.h"
#include "instrument/objects/unwind_table.h"
#include "runtime/hits.h"
#include "support/hash.h"
#include "support/text.h"

namespace flakecov {
namespace {

// AddressSanitizer describes a frame as "2 32 4 4 a:10 48 4 4 b:11", with the lines of its variables. It only prints
// it.
bool describes_frame(std::string_view text) {
  const Words words = split(text.substr(0, text.find('\0')), ' ');
  const auto is_number = [](const std::string& word) {
    return word.find_first_not_of("0123456789") == std::string::npos;
  };
  return words.size() >= 5 && std::all_of(words.begin(), words.begin() + 4, is_number) && contains(words[4], ":");
}

// A fingerprint's highest bits are a hash of its shape alone.
constexpr uint64_t shape_bits = uint64_t{0xffff} << 48;

class Fingerprinter {
 public:
  Fingerprinter(const Object& object, MachineCode& code)
      : object_(object), code_(code), atoms_(code.atoms.all()), states_(atoms_.size()) {
    for (const std::string& name : stable_names(object)) names_.push_back(hash_number(name));
    for (const Symbol& symbol : object.symbols) {
      has_ubsan_ |= symbol.name.starts_with("__ubsan_handle_");
      has_asan_ |= symbol.name.starts_with("__asan_");
    }
    for (const Section& section : object.sections) {
      relocations_.push_back(section.has_flag(SHF_ALLOC) ? section.relocations : std::vector<Elf64_Rela>{});
      std::ranges::sort(relocations_.back(), {},
                        [](const Elf64_Rela& one) { return std::pair(one.r_offset, ELF64_R_TYPE(one.r_info)); });
    }
    for (size_t index = 0; index < object.sections.size(); ++index) {
      if (is_unwind_table(object.sections[index])) find_unwind_entries(index);
    }
  }

  void define_all() {
    for (size_t atom = 0; atom < atoms_.size(); ++atom) {
      if (atoms_[atom].kind == AtomKind::root) define_root(atom);
      if (atoms_[atom].kind == AtomKind::constant || atoms_[atom].kind == AtomKind::bookkeeping) continue;
      for (const size_t symbol : atoms_[atom].symbols) define(symbol, atom);
    }
    for (size_t symbol = 0; symbol < object_.symbols.size(); ++symbol) {
      const Symbol& one = object_.symbols[symbol];
      if (one.section == 0 && one.entry.st_shndx != SHN_UNDEF && one.type() != STT_FILE) define(symbol, std::nullopt);
    }
    for (size_t next = 0; next < named_constants_.size(); ++next) {
      const size_t atom = named_constants_[next];
      code_.definitions.push_back(
          {name_for_people(atom), name_of(atom), contents_of(atom), Linkage::local, false, atom});
    }
    // Whether its code needs an executable stack.
    for (const Section& section : object_.sections) {
      if (section.name != ".note.GNU-stack" || !section.has_flag(SHF_EXECINSTR)) continue;
      code_.definitions.push_back({section.name, hash_number(section.name), 1, Linkage::local, true});
    }
  }

 private:
  struct State {
    std::optional<uint64_t> contents;
    bool is_open = false;
    bool is_named = false;  // a constant in a cycle, or at the end of a long chain, is treated as a variable
    std::vector<std::pair<size_t, ByteRange>> unwind_entries;
  };

  std::span<const Elf64_Rela> relocations_in(size_t section, ByteRange span) const {
    const std::vector<Elf64_Rela>& all = relocations_[section];
    return {std::ranges::lower_bound(all, span.begin, {}, &Elf64_Rela::r_offset),
            std::ranges::lower_bound(all, span.end, {}, &Elf64_Rela::r_offset)};
  }

  void find_unwind_entries(size_t table) {
    for (const UnwindEntry& entry : read_unwind_table(object_.sections[table].bytes)) {
      const auto relocations = relocations_in(table, entry.own);
      if (relocations.empty()) continue;
      const auto atom = code_.atoms.at(object_.target_of(relocations.front()).section, 0);
      if (!atom) continue;
      for (const ByteRange& span : {entry.own, entry.common}) states_[*atom].unwind_entries.emplace_back(table, span);
    }
  }

  void define(size_t index, std::optional<size_t> atom) {
    const Symbol& symbol = object_.symbols[index];
    const bool is_merged = object_.sections[symbol.section].group != 0 && symbol.binding() != STB_GLOBAL;
    const uint64_t contents =
        hash_numbers({atom ? contents_of(*atom) : 0, symbol.entry.st_value, symbol.entry.st_size});
    const uint64_t shape = hash_numbers({symbol.entry.st_size, object_.sections[symbol.section].relocations.size()});
    code_.definitions.push_back({symbol.name,
                                 hash_numbers({names_[index], symbol.entry.st_info, symbol.entry.st_other}),
                                 (shape & shape_bits) | (contents & ~shape_bits),
                                 symbol.is_local() ? Linkage::local
                                 : is_merged       ? Linkage::mergeable
                                                   : Linkage::sole,
                                 false, atom});
  }

  void define_root(size_t atom) {
    const Section& section = object_.sections[atoms_[atom].section];
    const auto relocations = relocations_in(atoms_[atom].section, {0, UINT64_MAX});
    const auto starts_bookkeeping = [&](const Elf64_Rela& relocation) {
      const auto target = code_.atoms.at(object_.target_of(relocation).section, 0);
      return target && atoms_[*target].kind == AtomKind::bookkeeping;
    };
    if (!relocations.empty() && std::ranges::all_of(relocations, starts_bookkeeping)) return;
    const std::string name = section.name + " " + group_name(object_, section);
    code_.definitions.push_back({section.name, hash_numbers({hash_number(name), roots_by_name_[name]++}),
                                 contents_of(atom), section.group != 0 ? Linkage::mergeable : Linkage::local, true,
                                 atom});
  }

  const std::string& name_for_people(size_t atom) const {
    const Atom& one = atoms_[atom];
    return one.symbols.empty() ? object_.sections[one.section].name : object_.symbols[one.symbols.front()].name;
  }

  uint64_t name_of(size_t atom) const {
    const Atom& one = atoms_[atom];
    return one.symbols.empty() ? hash_numbers({hash_number(name_for_people(atom)), one.begin})
                               : names_[one.symbols.front()];
  }

  uint64_t contents_of(size_t atom) {
    if (states_[atom].contents) return *states_[atom].contents;
    const Atom& one = atoms_[atom];
    const Section& section = object_.sections[one.section];
    states_[atom].is_open = true;
    ++depth_;
    std::vector<uint64_t> facts{section.header.sh_type, section.header.sh_flags & ~uint64_t{SHF_GROUP},
                                has_usual_name(section) ? 0 : hash_number(section.name)};
    // The constants of a pool are padded for those that follow.
    const bool is_pooled = one.kind == AtomKind::constant && one.symbols.empty() && section.name == ".rodata";
    if (!is_pooled) facts.insert(facts.end(), {section.header.sh_addralign, one.end - one.begin});
    add_span(one.section, {one.begin, one.end}, atom, facts);
    for (const auto& [table, span] : states_[atom].unwind_entries) add_span(table, span, atom, facts);
    --depth_;
    states_[atom].is_open = false;
    return *(states_[atom].contents = hash_numbers(facts));
  }

  void add_span(size_t section, ByteRange span, size_t user, std::vector<uint64_t>& facts) {
    const std::string_view all = object_.sections[section].bytes;
    const std::string_view bytes = all.substr(std::min(span.begin, all.size()), span.end - span.begin);
    facts.push_back(hash_literal(bytes.substr(0, bytes.find_last_not_of('\0') + 1)));
    for (const Elf64_Rela& relocation : relocations_in(section, span)) {
      const uint64_t target = target_of(object_.sections[section], relocation, user);
      facts.insert(facts.end(), {relocation.r_offset - span.begin, ELF64_R_TYPE(relocation.r_info), target});
    }
  }

  uint64_t hash_literal(std::string_view bytes) const {
    const bool may_be_frame = has_asan_ && !bytes.empty() && bytes.front() >= '1' && bytes.front() <= '9';
    return may_be_frame && describes_frame(bytes) ? 0 : hash_number(bytes);
  }

  uint64_t target_of(const Section& from, const Elf64_Rela& relocation, size_t user) {
    const size_t index = ELF64_R_SYM(relocation.r_info);
    const Symbol& symbol = object_.symbols[index];
    const int64_t offset = object_.target_offset(from, relocation);
    const auto atom = code_.atoms.at(symbol.section, offset);
    if (object_.sections[symbol.section].name == FLAKECOV_WINDOW_SECTION) code_.probed_atoms.push_back(user);
    if (atom && atoms_[*atom].kind == AtomKind::bookkeeping) return 0;
    if (atom) code_.users_of_atom[*atom].push_back(user);
    if (!symbol.is_local() || symbol.section == 0) {
      code_.users_of_symbol[index].push_back(user);
      const bool may_be_absent = symbol.section == 0 && symbol.binding() == STB_WEAK;
      return hash_numbers({names_[index], may_be_absent, static_cast<uint64_t>(relocation.r_addend)});
    }
    if (!atom) return literal_at(symbol, offset);
    const uint64_t target = *atom == user ? 0 : identity_of(*atom, from);
    return hash_numbers({target, offset - atoms_[*atom].begin});
  }

  uint64_t identity_of(size_t atom, const Section& from) {
    constexpr size_t deepest_nesting = 100;
    const Atom& one = atoms_[atom];
    if (one.kind != AtomKind::constant) return name_of(atom);
    // UndefinedBehaviorSanitizer gives each check a variable with its line and column, only to print them.
    const Section& section = object_.sections[one.section];
    if (has_ubsan_ && from.has_flag(SHF_EXECINSTR) &&
        (contains(section.name, ".Lubsan_data") || section.name.starts_with(".data..L__unnamed_"))) {
      return 0;
    }
    State& state = states_[atom];
    if (!state.is_named && !state.is_open && depth_ < deepest_nesting) return contents_of(atom);
    if (!std::exchange(state.is_named, true)) named_constants_.push_back(atom);
    return name_of(atom);
  }

  // Linkers merge literals, so a reference names its literal exactly, and any further offset stands in the addend.
  uint64_t literal_at(const Symbol& symbol, int64_t offset) const {
    const Section& section = object_.sections[symbol.section];
    const std::string_view bytes = section.bytes;
    const uint64_t width = std::clamp<uint64_t>(section.header.sh_entsize, 1, bytes.size() + 1);
    uint64_t begin = std::min<uint64_t>(symbol.type() == STT_SECTION ? offset : symbol.entry.st_value, bytes.size());
    begin -= begin % width;
    uint64_t end = begin;
    const auto is_terminator = [&](uint64_t at) {
      return bytes.substr(at, width).find_first_not_of('\0') == std::string::npos;
    };
    while (section.has_flag(SHF_STRINGS) && end < bytes.size() && !is_terminator(end)) end += width;
    const uint64_t size = std::max(end + width - begin, symbol.entry.st_size);
    return hash_numbers({hash_literal(bytes.substr(begin, size)), offset - begin});
  }

  const Object& object_;
  MachineCode& code_;
  const std::vector<Atom>& atoms_;
  std::vector<State> states_;
  std::vector<uint64_t> names_;
  std::vector<std::vector<Elf64_Rela>> relocations_;  // by section, in order
  std::vector<size_t> named_constants_;
  std::map<std::string, uint64_t> roots_by_name_;
  size_t depth_ = 0;
  bool has_ubsan_ = false;
  bool has_asan_ = false;
};

}  // namespace

bool have_same_shape(uint64_t one, uint64_t other) { return ((one ^ other) & shape_bits) == 0; }

MachineCode::MachineCode(const Object& object)
    : atoms(object), users_of_atom(atoms.all().size()), users_of_symbol(object.symbols.size()) {
  Fingerprinter(object, *this).define_all();
}

}  // namespace flakecov
