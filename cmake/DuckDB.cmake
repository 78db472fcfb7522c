# Defines the target duckdb::duckdb.
#
# conda-forge's libduckdb ships no header. Where none is installed, the C API header comes from
# DuckDB's own npm package; every function that it declares is in libduckdb 1.5.1.
set(DUCKDB_NPM_VERSION 1.4.4)
set(DUCKDB_NPM_SHA256 5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed)

function(fetch_duckdb_header folder)
  set(tarball ${folder}/duckdb-${DUCKDB_NPM_VERSION}.tgz)
  set(header package/src/duckdb/src/include/duckdb.h)
  find_program(NPM npm REQUIRED)
  file(MAKE_DIRECTORY ${folder})
  execute_process(
    COMMAND ${NPM} pack --silent --ignore-scripts --no-update-notifier duckdb@${DUCKDB_NPM_VERSION}
    WORKING_DIRECTORY ${folder} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(SHA256 ${tarball} found)
  if(NOT found STREQUAL DUCKDB_NPM_SHA256)
    message(FATAL_ERROR "${tarball} has SHA-256 ${found}, not ${DUCKDB_NPM_SHA256}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${tarball} DESTINATION ${folder} PATTERNS ${header})
  file(RENAME ${folder}/${header} ${folder}/duckdb.h)
  file(REMOVE_RECURSE ${tarball} ${folder}/package)
endfunction()

find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_INCLUDE_DIR duckdb.h)
if(NOT DUCKDB_INCLUDE_DIR)
  set(DUCKDB_INCLUDE_DIR ${CMAKE_BINARY_DIR}/duckdb)
  if(NOT EXISTS ${DUCKDB_INCLUDE_DIR}/duckdb.h)
    fetch_duckdb_header(${DUCKDB_INCLUDE_DIR})
  endif()
endif()

add_library(duckdb::duckdb SHARED IMPORTED)
set_target_properties(duckdb::duckdb PROPERTIES
  IMPORTED_LOCATION ${DUCKDB_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${DUCKDB_INCLUDE_DIR})
