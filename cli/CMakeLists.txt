find_package(CLI11 REQUIRED)

flakecov_library(flakecov_cli)
target_link_libraries(flakecov_cli
  PUBLIC flakecov_analyzer flakecov_diffcov flakecov_runner fmt::fmt
  PRIVATE CLI11::CLI11)

add_executable(flakecov main.cpp)
target_link_libraries(flakecov PRIVATE flakecov_cli)
flakecov_place(flakecov bin)

# The program writes its own man page and completion scripts.
function(flakecov_generate file)
  get_filename_component(folder ${file} DIRECTORY)
  add_custom_command(TARGET flakecov POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND flakecov ${ARGN} > ${file})
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${folder})
endfunction()
flakecov_generate(share/man/man1/flakecov.1 manual)
flakecov_generate(share/bash-completion/completions/flakecov completion bash)
flakecov_generate(share/zsh/vendor-completions/_flakecov completion zsh)
flakecov_generate(share/fish/vendor_completions.d/flakecov.fish completion fish)
