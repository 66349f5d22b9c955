#include "support/json.h"

namespace flakecov {
namespace {

// The library reads nested values by recursion, so a damaged record could exhaust the stack.
class ShallowReader : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  bool start_object(size_t size) { return ++depth_ < deepest && json_sax_dom_parser::start_object(size); }
  bool start_array(size_t size) { return ++depth_ < deepest && json_sax_dom_parser::start_array(size); }
  bool end_object() { return --depth_ >= 0 && json_sax_dom_parser::end_object(); }
  bool end_array() { return --depth_ >= 0 && json_sax_dom_parser::end_array(); }

 private:
  static constexpr int deepest = 32;
  int depth_ = 0;
};

}  // namespace

std::string encode(const Json& record) {
  std::string bytes;
  Json::to_cbor(record, bytes);
  return bytes;
}

Json decode_cbor(std::string_view bytes) {
  Json json;
  ShallowReader reader(json, false);
  return Json::sax_parse(bytes, &reader, Json::input_format_t::cbor) ? std::move(json) : Json(Json::value_t::discarded);
}

}  // namespace flakecov
