cmake_minimum_required(VERSION 3.25)
project(tarn VERSION 0.1 LANGUAGES CXX)

option(TARN_UNIT_TESTS "Build the unit tests of the layers that need no server" ON)
option(TARN_FUZZ "Build the libFuzzer targets, with Clang, in place of the tests" OFF)
option(TARN_WERROR "Treat compiler warnings as errors" ON)
option(TARN_UNITY "Compile each folder as one file: faster from clean, slower after an edit" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
add_compile_options(-Wall -Wextra $<$<BOOL:${TARN_WERROR}>:-Werror>
  -Wno-missing-field-initializers -ffp-contract=off)
# GCC reports this of std::variant and std::optional where there is nothing to report.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

include(cmake/PostgreSQL.cmake)
include(cmake/DuckDB.cmake)
include(cmake/Install.cmake)
# GTest leaves this behind, which would change all compiler flags at the next configuration.
unset(THREADS_HAVE_PTHREAD_ARG CACHE)
find_package(Threads REQUIRED)
find_package(CURL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(roaring REQUIRED)
find_package(nlohmann_json REQUIRED)

function(sources_in variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.cpp")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
  foreach(source IN LISTS found)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# The lower layers are built without PostgreSQL's include path, so they cannot come to need it.
sources_in(core_sources base model storage engine sqlgen direct outside iceberg)
add_library(tarn_core STATIC ${core_sources})
target_include_directories(tarn_core PUBLIC src)
target_link_libraries(tarn_core PUBLIC duckdb::duckdb Threads::Threads
  PRIVATE CURL::libcurl ZLIB::ZLIB roaring::roaring nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_precompile_headers(tarn_core PRIVATE <format> <memory> <string> <vector>)

sources_in(server_sources
  pg wal convert catalog cache table node history txn access translate pushdown maintenance
  metastore timeseries openmetadata publishing)
add_library(tarn MODULE src/extension.cpp ${server_sources})
set_target_properties(tarn PROPERTIES PREFIX "")
target_link_libraries(tarn PRIVATE ${LIBPQ} tarn_core postgres::server)  # a node is a client too
target_precompile_headers(tarn PRIVATE src/pg/server.h)
# Saves a cache miss on each call into the server, which counts in the hooks.
target_compile_options(tarn PRIVATE $<$<CONFIG:Release>:-fno-plt>)

set_target_properties(tarn_core tarn PROPERTIES UNITY_BUILD ${TARN_UNITY} UNITY_BUILD_MODE GROUP)

set(timeseries_parts registries time_functions support tracking chunks conversion chronotables
  rollups refresh tiering policies mirrors cache reconcile maintenance ingest monitoring wrappers)
list(TRANSFORM timeseries_parts PREPEND lakets/)
set(catalog_parts store names access columns state versions changes labels samples metrics profiles
  tests test_runs usage flush lineage dbt entities search backup wrappers)
list(TRANSFORM catalog_parts PREPEND openmetadata/)
set(script_parts opening access_method catalog catalog_privileges metastore nodes history maintenance
  secrets setup iceberg iceberg_backup ${timeseries_parts} ${catalog_parts} monitoring)
list(APPEND script_parts closing)
list(TRANSFORM script_parts REPLACE "(.+)" "sql/\\1.sql")
set(install_script ${CMAKE_BINARY_DIR}/tarn--${PROJECT_VERSION}.sql)
add_custom_command(OUTPUT ${install_script}
  COMMAND ${CMAKE_COMMAND} -E cat ${script_parts} > ${install_script}
  DEPENDS ${script_parts} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
add_custom_target(install_script ALL DEPENDS ${install_script})
configure_file(sql/tarn.control.in tarn.control)

install_binary(tarn ${PG_PKGLIBDIR} extension)
install(FILES ${CMAKE_BINARY_DIR}/tarn.control ${install_script} DESTINATION ${PG_SHAREDIR}/extension
  COMPONENT extension)
install(FILES LICENSE NOTICES.md DESTINATION ${PG_DOCDIR}/tarn COMPONENT notices)

add_subdirectory(cli)

if(TARN_UNIT_TESTS OR TARN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(TARN_UNIT_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests ${unit_sources})
  target_link_libraries(unit_tests PRIVATE tarn_core GTest::gtest_main)
  target_compile_options(unit_tests PRIVATE -O0)
  set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${TARN_UNITY})

  add_library(faulty_disk MODULE tests/soak/faults/faulty_disk.cpp)
  target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(faulty_disk PROPERTIES PREFIX "")
endif()
