#include "runner/build/manifest.h"

#include "instrument/command/compiler_command.h"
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

// A flag that held a secret differs from its base ever after, which errs on the safe side.
void mask_flags(Words& flags, std::map<std::string, std::string>& masked) {
  for (std::string& flag : flags) {
    const auto [known, is_new] = masked.try_emplace(flag);
    if (is_new) known->second = mask_secrets(flag);
    flag = known->second;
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

}  // namespace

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

Manifest manifest_of(const BuildRecords& records, PathHashes made_files, FileHashes& hashes) {
  Manifest manifest{.made_files = std::move(made_files)};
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
    ManifestLink& entry = manifest.links.emplace_back(ManifestLink{link.output, link.flags, {}, link.others});
    for (const BuiltUnit* built : link.units) entry.sources.push_back(built->unit.source);
  }
  return manifest;
}

ManifestBlobs pack_manifest(Manifest manifest, const Repository& repository, const PortablePaths& paths) {
  ManifestBlobs blobs;
  const auto add = [&](std::string contents) {
    std::string key = hash_text(contents);
    blobs.contents[key] = std::move(contents);
    return key;
  };
  std::map<std::string, std::string> masked;
  std::map<std::string, std::string> keys;  // empty for a file that git tracks
  for (Unit& unit : manifest.units) {
    mask_flags(unit.preprocessor_flags, masked);
    mask_flags(unit.codegen_flags, masked);
    for (const std::string& input : unit.inputs) {
      const auto [key, is_new] = keys.try_emplace(input);
      if (is_new && !(is_within(input, repository.root()) &&
                      repository.is_tracked(real_path(input).lexically_relative(repository.root())))) {
        if (const auto text = try_read_file(input)) key->second = add(mask_secrets(paths.portable(*text)));
      }
      if (!key->second.empty()) unit.generated[input] = key->second;
    }
  }
  for (ManifestLink& link : manifest.links) mask_flags(link.flags, masked);
  Json json = manifest;
  rewrite_strings(json, [&](std::string text) { return paths.portable(std::move(text)); });
  blobs.manifest = add(encode(json));
  return blobs;
}

std::optional<Manifest> unpack_manifest(const std::string& key, const Store& store, const PortablePaths& paths,
                                        const StateFolder& state) {
  auto json = decode<Json>(store.blob(key).value_or(""));
  if (!json) return std::nullopt;
  rewrite_strings(*json, [&](std::string text) { return paths.local(std::move(text)); });
  Manifest manifest;
  try {
    json->get_to(manifest);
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
        const std::string text = paths.local(*stored);
        local->second = hash_text(text);
        if (!fs::exists(state.base_contents() / local->second)) write_file(state.base_contents() / local->second, text);
      }
      hash = local->second;
    }
  }
  const fs::path laid_out = state.base_units() / "manifest";
  if (try_read_file(laid_out) != key) {
    fs::remove(laid_out);
    lay_out_units(manifest.units, state);
    write_file(laid_out, key);
  }
  return manifest;
}

}  // namespace flakecov
