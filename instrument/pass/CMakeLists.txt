find_program(FLAKECOV_LLVM_CONFIG NAMES llvm-config-19 llvm-config-22 llvm-config REQUIRED
             DOC "The llvm-config of LLVM 19, or of 22 or later")
foreach(query includedir libdir version)
  execute_process(COMMAND ${FLAKECOV_LLVM_CONFIG} --${query} OUTPUT_VARIABLE llvm_${query}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
if(NOT llvm_major EQUAL 19 AND llvm_major LESS 22)
  message(FATAL_ERROR "flakecov needs LLVM 19, or 22 or later, and ${FLAKECOV_LLVM_CONFIG} is ${llvm_version}")
endif()
find_library(clang_library clang-cpp PATHS ${llvm_libdir} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(llvm_library NAMES LLVM LLVM-${llvm_major} PATHS ${llvm_libdir} NO_DEFAULT_PATH NO_CACHE REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
add_library(flakecov_pass STATIC ${sources})
# The front end uses Clang's namespace and the rest LLVM's, and the two clash in one unit of a unity build.
set_target_properties(flakecov_pass PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(source MATCHES "/pass/front/")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP front)
  else()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP rest)
  endif()
endforeach()
target_include_directories(flakecov_pass SYSTEM PUBLIC ${llvm_includedir})
target_compile_definitions(flakecov_pass PRIVATE FLAKECOV_CLANG_RESOURCE_DIR="${llvm_libdir}/clang/${llvm_major}")
# GCC warns of bounds inside LLVM's lists once it has inlined them.
target_compile_options(flakecov_pass PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds>)
target_link_libraries(flakecov_pass PUBLIC flakecov_instrument flakecov_diffcov ${clang_library} ${llvm_library}
                      Threads::Threads)

add_executable(flakecov-pass main.cpp)
target_link_libraries(flakecov-pass PRIVATE flakecov_pass)
set_target_properties(flakecov-pass PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
flakecov_place(flakecov-pass ${FLAKECOV_HELPER_DIR})
