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

// The library recurses into the pieces of a string of no stated length too, and tells no reader. We write no such item.
bool states_every_length(std::string_view bytes) {
  enum : uint8_t { byte_string = 2, text_string = 3, first_long_number = 24, last_long_number = 27 };
  for (size_t at = 0; at < bytes.size();) {
    const auto head = static_cast<uint8_t>(bytes[at++]);
    uint64_t number = head % 32;
    if (number > last_long_number) return false;
    if (number >= first_long_number) {
      const std::string_view digits = bytes.substr(at, size_t{1} << (number - first_long_number));
      number = 0;
      for (const char digit : digits) number = number << 8 | static_cast<uint8_t>(digit);
      at += digits.size();
    }
    if (head / 32 == byte_string || head / 32 == text_string) at += std::min<uint64_t>(number, bytes.size());
  }
  return true;
}

}  // namespace

std::string encode(const Json& record) {
  std::string bytes;
  Json::to_cbor(record, bytes);
  return bytes;
}

Json decode_cbor(std::string_view bytes) {
  Json json;
  ShallowReader reader(json, false);
  const bool is_sound = states_every_length(bytes) && Json::sax_parse(bytes, &reader, Json::input_format_t::cbor);
  return is_sound ? std::move(json) : Json(Json::value_t::discarded);
}

}  // namespace flakecov
