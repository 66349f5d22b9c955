flakecov_library(flakecov_analyzer)
target_link_libraries(flakecov_analyzer PUBLIC flakecov_support fmt::fmt)

pkg_check_modules(STORE_LIBRARIES REQUIRED IMPORTED_TARGET sqlite3 libzstd)
target_link_libraries(flakecov_analyzer PRIVATE PkgConfig::STORE_LIBRARIES)

find_package(pugixml REQUIRED)
target_link_libraries(flakecov_analyzer PRIVATE pugixml::pugixml)

pkg_check_modules(TOMLPLUSPLUS REQUIRED IMPORTED_TARGET tomlplusplus)
target_link_libraries(flakecov_analyzer PUBLIC PkgConfig::TOMLPLUSPLUS)

# The dashboard carries its chart library, so that it needs no network.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3, as in libjs-chart.js")
file(GLOB site CONFIGURE_DEPENDS dashboard/site/*)
flakecov_place_files(${FLAKECOV_DATA_DIR}/dashboard ${site} ${CHART_JS})
