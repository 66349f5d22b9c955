pkg_check_modules(LIBGIT2 REQUIRED IMPORTED_TARGET libgit2>=1.4.3)
flakecov_library(flakecov_diffcov)
target_link_libraries(flakecov_diffcov PUBLIC flakecov_support PRIVATE PkgConfig::LIBGIT2)
