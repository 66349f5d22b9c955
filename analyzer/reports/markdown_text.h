// Users' text as Markdown that shows just that text: no markup, link, mention or CI command comes of it.
#pragma once

#include <string>
#include <string_view>

namespace flakecov {

inline constexpr size_t largest_markdown = 60'000;  // GitHub refuses a comment of more than 65,536 characters

// These two are one line each, and may stand in a table.
std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);

// Lines shown as they are. It ends in a blank line.
std::string markdown_block(std::string_view text, std::string_view language = {});

}  // namespace flakecov
