# Objects are made here, since the repository holds no binaries.
add_custom_target(object_seeds ALL
  COMMAND ${CMAKE_COMMAND} -E make_directory made
  COMMAND g++ -O0 -ffunction-sections -fdata-sections -c ${CMAKE_CURRENT_SOURCE_DIR}/seed.cpp -o made/gcc.o
  COMMAND clang++-19 -O2 -ffunction-sections -fdata-sections -c ${CMAKE_CURRENT_SOURCE_DIR}/seed.cpp -o made/clang.o
  COMMAND aarch64-linux-gnu-g++ -O2 -c ${CMAKE_CURRENT_SOURCE_DIR}/seed.cpp -o made/aarch64.o
  COMMAND ar rc made/all.a made/clang.o made/aarch64.o)
