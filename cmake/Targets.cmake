# The build tree is laid out as an installation is, so programs find their helpers in the same way in both.
set(FLAKECOV_HELPER_DIR lib/flakecov)
set(FLAKECOV_DATA_DIR share/flakecov)

# A static library of every .cpp file under the current folder.
function(flakecov_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()

# Puts a target into `folder`, in the build tree and in an installation.
function(flakecov_place target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

# Puts files into `folder`, in the build tree and in an installation.
function(flakecov_place_files folder)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${name} COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name} DESTINATION ${folder})
  endforeach()
endfunction()
