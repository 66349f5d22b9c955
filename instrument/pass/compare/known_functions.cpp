#include "instrument/pass/compare/known_functions.h"

#include <llvm/ADT/STLExtras.h>

namespace flakecov {
namespace {

using Names = std::initializer_list<llvm::StringRef>;

bool begins_with_one_of(llvm::StringRef name, Names prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return name.starts_with(prefix); });
}

bool holds_one_of(llvm::StringRef name, Names parts) {
  return llvm::any_of(parts, [&](llvm::StringRef part) { return name.contains(part); });
}

}  // namespace

bool is_assertion_handler(llvm::StringRef name) {
  return begins_with_one_of(
      name, {"__assert", "_ZN7testing8internal", "_ZN7testing11ScopedTraceC", "_ZN5Catch14SourceLineInfoC",
             "_ZN7doctest6detail", "_ZN5boost10test_tools", "_ZN5boost9unit_test", "_ZN5boost16assertion_failed",
             "UnityAssert", "UnityFail", "UnityIgnore", "UnityDefaultTestRun", "_assert_", "_ck_assert_failed",
             "_mark_point", "g_assertion_message", "CU_assertImplementation"});
}

bool is_test_registrar(llvm::StringRef name) {
  return holds_one_of(name, {"8internal23MakeAndRegisterTestInfo", "14AddTestPattern", "25AddTestSuiteInstantiation",
                             "24AddTestCaseInstantiation", "PState11AddTestName", "PState25VerifyRegisteredTestNames",
                             "8internal21TypeParameterizedTest", "8internal26TypeParameterizedTestSuite",
                             "8internal25TypeParameterizedTestCase", "_ZN5Catch7AutoRegC", "_ZN7doctest6detail7regTest",
                             "_ZN7doctest6detail12setTestSuite", "9ut_detail24auto_test_unit_registrarC"});
}

bool sets_test_suite(llvm::StringRef name) { return name.starts_with("_ZN7doctest6detail12setTestSuite"); }

bool is_standard_library(llvm::StringRef name) {
  return begins_with_one_of(name, {"_ZNSt", "_ZNKSt", "_ZSt", "_ZNSa", "_ZNSs", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx"});
}

bool is_standard_header(llvm::StringRef path) {
  return path.starts_with("/usr/") && path.contains("/include/") && path.contains("/c++/");
}

bool is_self_contained(llvm::StringRef name) {
  return begins_with_one_of(name, {"llvm.", "_Znw", "_Zna", "_Zdl", "_Zda", "__cxa_", "__clang_call_terminate"}) ||
         llvm::is_contained({"strlen", "memcmp", "memchr"}, name) ||
         (is_standard_library(name) &&
          holds_one_of(name, {"basic_string", "_ZNSa", "_Rb_tree", "__throw_", "_List_node", "_Prime_rehash_policy",
                              "_Hash_bytes", "9terminate"}) &&
          !name.contains("stream"));
}

}  // namespace flakecov
