# This code runs inside users' programs, so it takes none of this build's flags: no sanitizer, LTO or coverage, and always
# -O2, on which the watcher's tail calls depend. -fno-builtin keeps loops from becoming calls to the C library.
# Sanitizers follow frame pointers through the watcher, to the functions that suppressions name.
set(guest_flags -std=gnu11 -O2 -fPIC -fvisibility=hidden -fno-builtin -fno-stack-protector -fno-omit-frame-pointer
    -fno-delete-null-pointer-checks -U_FORTIFY_SOURCE -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -Wall -Wextra)
if(FLAKECOV_WERROR)
  list(APPEND guest_flags -Werror)
endif()

set(shared_by_module trace_writer.c loaded_objects.c)
set(shared_by_watcher trace_writer.c loaded_objects.c program_file.c)
set(shared_by_launcher trace_writer.c program_file.c)

function(flakecov_guest file folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(APPEND sources ${shared_by_${folder}})
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  file(GLOB headers CONFIGURE_DEPENDS *.h module/windows.h ${folder}/*.h)
  set(output ${PROJECT_BINARY_DIR}/${FLAKECOV_HELPER_DIR}/${file})
  add_custom_command(OUTPUT ${output} DEPENDS ${sources} ${headers} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${FLAKECOV_HELPER_DIR}
    COMMAND ${CMAKE_C_COMPILER} ${guest_flags} ${sources} ${ARGN} -Wl,-z,noexecstack -o ${output})
  add_custom_target(flakecov_${folder} ALL DEPENDS ${output})
  install(PROGRAMS ${output} DESTINATION ${FLAKECOV_HELPER_DIR})
endfunction()

flakecov_guest(flakecov-runtime.o module -r -nostdlib)
flakecov_guest(flakecov-bounds.o bounds -r -nostdlib)
add_dependencies(flakecov_module flakecov_bounds)
# Few segments make it quicker to load.
flakecov_guest(flakecov-watcher.so watcher -DFLAKECOV_WATCHER -shared -nostartfiles
               -Wl,-z,noseparate-code,-z,norelro,-Bsymbolic)
flakecov_guest(flakecov-fork-server.so forkserver -shared -nostartfiles -Wl,-z,initfirst,-z,now,-z,noseparate-code)
# Static, so that it starts quickly and whatever a test's environment asks of the loader.
flakecov_guest(flakecov-launch launcher -static -s)

file(GLOB listeners CONFIGURE_DEPENDS listeners/*)
flakecov_place_files(${FLAKECOV_DATA_DIR}/listeners ${listeners} flakecov.h)
flakecov_place_files(include flakecov.h)
