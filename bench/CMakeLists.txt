add_executable(history_scale EXCLUDE_FROM_ALL history_scale.cpp)
target_link_libraries(history_scale PRIVATE flakecov_analyzer)
target_compile_definitions(history_scale PRIVATE FLAKECOV_PROGRAM="$<TARGET_FILE:flakecov>")
add_dependencies(history_scale flakecov)
