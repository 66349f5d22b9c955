# `cpack` makes a Debian package and a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The flakecov authors")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "flakecov puts probes into the code that changed since a base commit, and
clears a failed test only if it ran no changed code and read no changed input.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no program links: git for partial and sparse clones, and Clang's own headers, such as stddef.h.
get_directory_property(llvm_major DIRECTORY instrument/pass DEFINITION llvm_major)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git, libclang-common-${llvm_major}-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, meson, ninja-build, locales")

install(FILES README.md CHANGELOG.md DESTINATION share/doc/flakecov)
file(READ LICENSE licence)
configure_file(cmake/copyright.in copyright @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/copyright DESTINATION share/doc/flakecov)
install(DIRECTORY docs ci DESTINATION share/doc/flakecov PATTERN github-step EXCLUDE)
include(CPack)
