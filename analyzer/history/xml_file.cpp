#include "analyzer/history/xml_file.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "support/error.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr size_t xml_size_limit = size_t{128} << 20;
constexpr int64_t xml_tag_limit = 3'000'000;
constexpr int64_t xml_attribute_limit = 6'000'000;
constexpr int xml_depth_limit = 100;

Error xml_refusal(const fs::path& path, std::string_view problem) {
  return Error(fmt::format("cannot read {}: {}", path.string(), problem));
}

std::string read_within_limit(const fs::path& path) {
  const std::string too_large = "it is over the limit of 128 MiB; split the report, or leave test output out of it";
  if (fs::is_directory(path)) throw xml_refusal(path, "it is a folder; name the XML files in it");
  if (fs::is_regular_file(path) && fs::file_size(path) > xml_size_limit) throw xml_refusal(path, too_large);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw xml_refusal(path, std::strerror(errno));
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    if (bytes.size() >= xml_size_limit) throw xml_refusal(path, too_large);  // a pipe has no size to ask for
    bytes.append(chunk.data(), stream.gcount());
  }
  return bytes;
}

struct DepthCheck : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() <= xml_depth_limit; }
};

// pugixml reads every encoding that it does not know as UTF-8, which would garble names.
bool is_misread(std::string_view bytes, pugi::xml_encoding used, const char* declared) {
  return used == pugi::encoding_utf8 && *declared != '\0' && strncasecmp(declared, "utf", 3) != 0 &&
         std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 127; });
}

}  // namespace

pugi::xml_document read_xml_file(const fs::path& path) {
  const std::string bytes = read_within_limit(path);
  if (trim(bytes).empty()) throw xml_refusal(path, "it is empty");
  if (std::ranges::count(bytes, '<') > xml_tag_limit) {
    throw xml_refusal(path, "it is over the limit of 3,000,000 tags; split the report");
  }
  if (std::ranges::count(bytes, '"') + std::ranges::count(bytes, '\'') > 2 * xml_attribute_limit) {
    throw xml_refusal(path, "it is over the limit of 6,000,000 attributes and quotations; split the report");
  }
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_declaration | pugi::parse_doctype);
  if (parsed.status == pugi::status_out_of_memory) throw xml_refusal(path, "there is not enough memory");
  if (!parsed) {
    const auto line = std::ranges::count(std::string_view(bytes).substr(0, parsed.offset), '\n') + 1;
    throw xml_refusal(
        path, fmt::format("it is not well-formed XML, or is cut short ({}, near line {})", parsed.description(), line));
  }
  for (const pugi::xml_node node : document.children()) {
    if (node.type() == pugi::node_doctype && contains(node.value(), "<!ENTITY")) {
      throw xml_refusal(path, "it declares XML entities, which flakecov does not expand");
    }
    const char* encoding = node.attribute("encoding").value();
    if (node.type() == pugi::node_declaration && is_misread(bytes, parsed.encoding, encoding)) {
      throw xml_refusal(path, fmt::format("its encoding is {}; save it as UTF-8, UTF-16 or ISO-8859-1", encoding));
    }
  }
  if (DepthCheck check; !document.traverse(check)) {
    throw xml_refusal(path, "its elements are nested deeper than the limit of 100");
  }
  return document;
}

}  // namespace flakecov
