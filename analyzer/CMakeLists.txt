flakecov_library(flakecov_analyzer)
target_link_libraries(flakecov_analyzer PUBLIC flakecov_support fmt::fmt)

pkg_check_modules(STORE_LIBRARIES REQUIRED IMPORTED_TARGET sqlite3 libzstd)
target_link_libraries(flakecov_analyzer PRIVATE PkgConfig::STORE_LIBRARIES)

find_package(pugixml REQUIRED)
target_link_libraries(flakecov_analyzer PRIVATE pugixml::pugixml)
