find_package(CLI11 REQUIRED)
pkg_check_modules(TOMLPLUSPLUS REQUIRED IMPORTED_TARGET tomlplusplus)

flakecov_library(flakecov_cli)
target_link_libraries(flakecov_cli
  PUBLIC flakecov_analyzer flakecov_diffcov $<TARGET_NAME_IF_EXISTS:flakecov_runner> fmt::fmt
  PRIVATE CLI11::CLI11 PkgConfig::TOMLPLUSPLUS)

add_executable(flakecov main.cpp)
target_link_libraries(flakecov PRIVATE flakecov_cli)
flakecov_place(flakecov bin)
# Temporary: until Workspace and open_suite are in.
target_link_options(flakecov PRIVATE LINKER:--unresolved-symbols=ignore-all)
