#pragma once

#include "analyzer/model.h"

namespace flakecov {

// Adds "schema" and "version". Bytes that are not UTF-8 become U+FFFD.
std::string json_text(Json report);

// A test as the report of `run` has it.
Json test_as_json(const TestResult& test);

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace flakecov
