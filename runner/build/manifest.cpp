#include "runner/build/manifest.h"

#include <sys/stat.h>

#include <ranges>

#include "instrument/command/compiler_command.h"
#include "instrument/records/object_change.h"
#include "runner/salted_hash.h"
#include "support/hash.h"
#include "support/process.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

void rewrite_strings(Json& json, const std::function<std::string(std::string)>& rewrite) {
  if (json.is_string()) {
    json = rewrite(json.get<std::string>());
  } else if (json.is_array()) {
    for (Json& element : json) rewrite_strings(element, rewrite);
  } else if (json.is_object()) {
    Json rewritten = Json::object();
    for (const auto& [key, value] : json.items()) rewrite_strings(rewritten[rewrite(key)] = std::move(value), rewrite);
    json = std::move(rewritten);
  }
}

// A secret is stored as its salted hash. A later run that knows the same secret puts it back, and so sees no change.
class SecretVault {
 public:
  explicit SecretVault(const std::string& salt) {
    for (const std::string& secret : known_secrets())
      stand_ins_.emplace_back(secret, "\x02" + salted_hash(salt, {secret}) + "\x02");
  }

  // The text is made portable first, since a secret may be a part of the checkout's path.
  std::string hide(std::string text, const PortablePaths& paths) const {
    text = paths.portable(std::move(text));
    for (const auto& [secret, stand_in] : stand_ins_) text = replace_all(std::move(text), secret, stand_in);
    return text;
  }

  std::string reveal(std::string text) const {
    for (const auto& [secret, stand_in] : stand_ins_ | std::views::reverse)
      text = replace_all(std::move(text), stand_in, secret);
    return text;
  }

 private:
  std::vector<std::pair<std::string, std::string>> stand_ins_;
};

void read_outputs_of_version_1(const Json& json, Manifest& manifest) {
  for (const auto& [key, outputs] :
       {std::pair{"made_files", &manifest.outputs}, {"later_files", &manifest.later_outputs}}) {
    for (const auto& [path, hash] : json.value(key, PathHashes{})) (*outputs)[path].contents = hash;
  }
}

void lay_out_units(const std::vector<Unit>& units, const StateFolder& state) {
  std::map<std::string, std::vector<Unit>> by_source;
  for (const Unit& unit : units) by_source[unit.source].push_back(unit);
  // From one base to the next, few of them differ.
  std::set<std::string> leftover;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(state.base_units(), missing)) {
    leftover.insert(entry.path());
  }
  for (const auto& [source, same_source] : by_source) {
    const fs::path path = state.base_units_of(source);
    const std::string bytes = encode(same_source);
    if (leftover.erase(path) == 0 || try_read_file(path) != bytes) write_file(path, bytes);
  }
  for (const std::string& path : leftover) fs::remove_all(path);
}

// Returns the hashes of the tables. A unit whose table is lost or of another format has none.
Words restore_fingerprints(Manifest& manifest, const Store& store, const PortablePaths& paths,
                           const StateFolder& state) {
  const bool is_elsewhere = manifest.place != paths.hash();
  Words keys;
  for (Unit& unit : manifest.units) {
    if (unit.fingerprints.empty()) continue;
    unit.is_exact &= !is_elsewhere;
    if (!load_fingerprints(unit.fingerprints, state)) {
      const std::string table = store.blob(unit.fingerprints).value_or("");
      if (!FingerprintTable::decode(table)) {
        unit.fingerprints.clear();
        continue;
      }
      write_file(state.fingerprints() / (unit.fingerprints = hash_text(table)), table);
    }
    keys.push_back(unit.fingerprints);
  }
  return keys;
}

}  // namespace

void remove_unused_fingerprints(const Manifest& head, const Manifest* base, const StateFolder& state) {
  std::set<fs::path> unused;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(state.fingerprints(), missing)) unused.insert(entry);
  for (const Manifest* manifest : {&head, base}) {
    if (manifest == nullptr || unused.empty()) continue;
    for (const Unit& unit : manifest->units) unused.erase(state.fingerprints() / unit.fingerprints);
  }
  for (const fs::path& path : unused) fs::remove(path);
}

std::set<std::string> widely_read_files(const Manifest& manifest) {
  constexpr size_t few_sources = 3;
  std::unordered_map<std::string_view, std::set<std::string_view>> readers;
  std::set<std::string> files;
  for (const Unit& unit : manifest.units) {
    for (const std::string& input : unit.inputs) {
      std::set<std::string_view>& sources = readers[input];
      if (sources.size() > few_sources) continue;
      sources.insert(unit.source);
      if (sources.size() > few_sources) files.insert(input);
    }
  }
  return files;
}

std::string compiler_path(const std::string& compiler) {
  static std::map<std::string, std::string> known;
  const auto [entry, is_new] = known.try_emplace(compiler);
  if (!is_new) return entry->second;
  entry->second = real_path(find_program(compiler).value_or(compiler));
  for (const std::string& folder : contains(compiler, "/") ? Words{} : split(environment_value("PATH"), ':')) {
    const auto found = find_program(folder + "/" + compiler);
    const std::string real = found ? real_path(*found).string() : "";
    if (is_compiler_name(fs::path(real).filename().native())) return entry->second = real;
  }
  return entry->second;
}

Manifest manifest_of(const BuildRecords& records, BuildOutputs outputs, FileHashes& hashes) {
  Manifest manifest{.outputs = std::move(outputs), .umask = umask(0), .version = 2};
  umask(manifest.umask);
  std::set<std::string> system_files;
  for (const BuiltUnit& built : records.units()) {
    if (!built.is_linked && !BuildRecords::is_intact(built)) continue;
    manifest.units.push_back(built.unit);
    system_files.insert(built.system_inputs.begin(), built.system_inputs.end());
    system_files.insert(compiler_path(built.unit.compiler));
  }
  for (const std::string& path : system_files) manifest.system_files[path] = hashes.exact(path);
  for (const BuiltLink& link : records.links()) {
    if (!link.observed) continue;
    ManifestLink& entry =
        manifest.links.emplace_back(ManifestLink{link.output, link.flags, {}, link.others, link.edits, link.loading});
    for (const BuiltUnit* built : link.units) entry.sources.push_back(built->unit.source);
  }
  return manifest;
}

ManifestBlobs pack_manifest(Manifest manifest, const Repository& repository, const PortablePaths& paths,
                            const StateFolder& state, const std::string& salt) {
  ManifestBlobs blobs;
  const auto add = [&](std::string contents) {
    std::string key = hash_text(contents);
    blobs.contents[key] = std::move(contents);
    return key;
  };
  const SecretVault vault(manifest.salt = salt);
  const auto hide_in = [&](Words& flags) {
    for (std::string& flag : flags) flag = vault.hide(std::move(flag), paths);
  };
  const auto is_as_in_git = [&](const std::string& path) {
    return is_within(path, repository.root()) && !manifest.outputs.contains(path) &&
           repository.is_tracked(real_path(path).lexically_relative(repository.root()));
  };
  std::map<std::string, std::string> keys;  // empty for a file that git tracks
  for (Unit& unit : manifest.units) {
    hide_in(unit.preprocessor_flags);
    hide_in(unit.codegen_flags);
    if (!unit.fingerprints.empty()) {
      manifest.place = paths.hash();
      const auto table = try_read_file(state.fingerprints() / unit.fingerprints);
      unit.fingerprints = table ? add(*table) : "";
    }
    for (const std::string& input : unit.inputs) {
      const auto [key, is_new] = keys.try_emplace(input);
      if (is_new && !is_as_in_git(input)) {
        if (const auto text = try_read_file(input)) key->second = add(vault.hide(*text, paths));
      }
      if (!key->second.empty()) unit.generated[input] = key->second;
    }
  }
  for (ManifestLink& link : manifest.links) hide_in(link.flags);
  Json json = manifest;
  rewrite_strings(json, [&](std::string text) { return paths.portable(std::move(text)); });
  blobs.manifest = add(encode(json));
  return blobs;
}

std::optional<Manifest> unpack_manifest(const std::string& key, const Store& store, const PortablePaths& paths,
                                        const StateFolder& state) {
  auto json = decode<Json>(store.blob(key).value_or(""));
  if (!json) return std::nullopt;
  const bool has_salt = json->contains("salt") && json->at("salt").is_string();
  const SecretVault vault(has_salt ? json->at("salt").get<std::string>() : "");
  const auto restore = [&](std::string text) { return paths.local(vault.reveal(std::move(text))); };
  rewrite_strings(*json, restore);
  Manifest manifest;
  try {
    json->get_to(manifest);
    read_outputs_of_version_1(*json, manifest);
  } catch (const Json::exception&) {
    return std::nullopt;
  }

  std::map<std::string, std::string> local_hashes;
  for (Unit& unit : manifest.units) {
    // These reach a compiler, so each must be a flag that only defines a macro or names a header or a folder.
    if (std::ranges::any_of(unit.preprocessor_flags,
                            [](const std::string& flag) {
                              return find_flag(flag).role != Role::preprocessor || find_flag(flag).name == flag;
                            }) ||
        !unit.source.starts_with('/')) {
      return std::nullopt;
    }
    for (auto& [path, hash] : unit.generated) {
      const auto [local, is_new] = local_hashes.try_emplace(hash);
      if (is_new) {
        const auto stored = store.blob(hash);
        if (!stored) return std::nullopt;
        const std::string text = restore(*stored);
        local->second = hash_text(text);
        if (!fs::exists(state.base_contents() / local->second)) write_file(state.base_contents() / local->second, text);
      }
      hash = local->second;
    }
  }
  const Words tables = restore_fingerprints(manifest, store, paths, state);
  const fs::path laid_out = state.base_units() / "manifest";
  const std::string layout =
      key + salted_hash(manifest.salt, known_secrets()) + paths.hash() + std::to_string(tables.size());
  if (try_read_file(laid_out) != layout) {
    fs::remove(laid_out);
    lay_out_units(manifest.units, state);
    save_record(state.base_fingerprints(), tables);
    write_file(laid_out, layout);
  }
  return manifest;
}

}  // namespace flakecov
