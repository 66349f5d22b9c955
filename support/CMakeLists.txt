flakecov_library(flakecov_support)
target_link_libraries(flakecov_support PUBLIC nlohmann_json::nlohmann_json)
target_compile_definitions(flakecov_support PRIVATE
  FLAKECOV_VERSION="${PROJECT_VERSION}"
  FLAKECOV_HELPER_DIR="${FLAKECOV_HELPER_DIR}"
  FLAKECOV_DATA_DIR="${FLAKECOV_DATA_DIR}")
