# All but the pass itself. The wrapper starts once for every compile, so it links nothing heavier than this.
file(GLOB sources CONFIGURE_DEPENDS command/*.cpp objects/*.cpp records/*.cpp redirect/*.cpp wrapper/*.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
add_library(flakecov_instrument STATIC ${sources})
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
target_link_libraries(flakecov_instrument PUBLIC flakecov_support PkgConfig::LIBELF)

add_executable(flakecov-cc wrapper/main.cpp)
target_link_libraries(flakecov-cc PRIVATE flakecov_instrument -static-libstdc++ -static-libgcc)
flakecov_place(flakecov-cc bin)

add_library(flakecov-redirect MODULE redirect/redirect.c)
target_link_libraries(flakecov-redirect PRIVATE ${CMAKE_DL_LIBS})
# It is loaded into compilers that have no sanitizer runtime.
target_compile_options(flakecov-redirect PRIVATE -fno-sanitize=all)
target_link_options(flakecov-redirect PRIVATE -fno-sanitize=all)
flakecov_place(flakecov-redirect ${FLAKECOV_HELPER_DIR})

add_subdirectory(pass)
