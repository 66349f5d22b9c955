// Functions of test frameworks and system libraries whose effect is known, by their mangled names.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace flakecov {

// It only reports the file, line and wording that it is given.
bool is_assertion_handler(llvm::StringRef name);

// It adds a test to a framework's list.
bool is_test_registrar(llvm::StringRef name);

// It sets the suite, with its decorators, of the tests that are registered after it.
bool sets_test_suite(llvm::StringRef name);

bool is_standard_library(llvm::StringRef name);
// By its path, as a header of libstdc++ or libc++.
bool is_standard_header(llvm::StringRef path);

// Defined in a system library, and it touches nothing but its arguments and the heap.
bool is_self_contained(llvm::StringRef name);

}  // namespace flakecov
