pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
flakecov_library(flakecov_runner)
target_link_libraries(flakecov_runner PUBLIC flakecov_analyzer flakecov_diffcov
                      PRIVATE flakecov_instrument PkgConfig::LIBELF PkgConfig::LIBMD)
flakecov_place_files(${FLAKECOV_DATA_DIR} build/systems/wrap-compilers.cmake)
add_dependencies(flakecov_runner flakecov_module flakecov_watcher flakecov_launcher flakecov_forkserver)
flakecov_place_files(${FLAKECOV_DATA_DIR} suite/automake-test.sh)
