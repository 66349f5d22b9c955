# This code runs inside users' programs, so it takes none of this build's flags: no sanitizer, LTO or coverage, and always
# -O2, on which the watcher's tail calls depend. -fno-builtin keeps loops from becoming calls to the C library.
set(guest_flags -std=gnu11 -O2 -fPIC -fvisibility=hidden -fno-builtin -fno-stack-protector
    -fno-delete-null-pointer-checks -U_FORTIFY_SOURCE -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -Wall -Wextra)
if(FLAKECOV_WERROR)
  list(APPEND guest_flags -Werror)
endif()

function(flakecov_guest file folder)
  file(GLOB sources CONFIGURE_DEPENDS *.c ${folder}/*.c)
  file(GLOB headers CONFIGURE_DEPENDS *.h ${folder}/*.h)
  set(output ${PROJECT_BINARY_DIR}/${FLAKECOV_HELPER_DIR}/${file})
  add_custom_command(OUTPUT ${output} DEPENDS ${sources} ${headers} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${FLAKECOV_HELPER_DIR}
    COMMAND ${CMAKE_C_COMPILER} ${guest_flags} ${sources} ${ARGN} -Wl,-z,noexecstack -o ${output})
  add_custom_target(flakecov_${folder} ALL DEPENDS ${output})
  install(PROGRAMS ${output} DESTINATION ${FLAKECOV_HELPER_DIR})
endfunction()

flakecov_guest(flakecov-runtime.o module -r -nostdlib)
# Few segments make it quicker to load.
flakecov_guest(flakecov-watcher.so watcher -shared -nostartfiles -Wl,-z,noseparate-code,-z,norelro,-Bsymbolic -ldl)
flakecov_guest(flakecov-fork-server.so forkserver -shared -nostartfiles -Wl,-z,initfirst,-z,now,-z,noseparate-code)
# Static, so that it starts quickly and whatever a test's environment asks of the loader.
flakecov_guest(flakecov-launch launcher -static -s)

file(GLOB listeners CONFIGURE_DEPENDS listeners/*)
flakecov_place_files(${FLAKECOV_DATA_DIR}/listeners ${listeners} flakecov.h)
flakecov_place_files(include flakecov.h)
