// The test frameworks that have a listener in share/flakecov/listeners.
#pragma once

#include <array>
#include <string_view>

namespace flakecov {

struct Framework {
  std::string_view name;
  // A unit uses the framework if the path of a header that it includes ends in one of these. Unused entries are empty.
  std::array<std::string_view, 2> headers;
  std::string_view listener;
};

inline constexpr std::array frameworks{
    Framework{"googletest", {"/gtest/gtest.h"}, "googletest.cpp"},
    Framework{"catch2-3", {"/catch2/internal/catch_test_registry.hpp", "/catch_amalgamated.hpp"}, "catch2_3.cpp"},
    Framework{"catch2-2", {"/catch.hpp"}, "catch2_2.cpp"},
    Framework{"doctest", {"/doctest.h", "/doctest.hpp"}, "doctest.cpp"},
    Framework{"boost-test", {"/boost/test/unit_test_suite.hpp"}, "boost_test.cpp"},
};

}  // namespace flakecov
