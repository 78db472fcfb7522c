# The harnesses, with the sources that no library has.
set(src ${PROJECT_SOURCE_DIR}/src)
set(cli ${PROJECT_SOURCE_DIR}/cli)
set(stored_sources stored.cpp ${src}/cache/manifest.cpp)
set(text_sources text.cpp jsonb.cpp regex.cpp)
set(command_sources command_files.cpp command_requests.cpp command_values.cpp)
# These include the server's headers, whose macros break any library's that follow.
set(stored_server_sources node_messages.cpp ${src}/node/wire.cpp)
set(text_server_sources query_text.cpp ${src}/openmetadata/query_text.cpp)

find_package(OpenSSL REQUIRED)
find_package(zstd REQUIRED)
add_library(fuzz_libraries INTERFACE)
target_include_directories(fuzz_libraries INTERFACE ${src} ${cli})
target_link_libraries(fuzz_libraries INTERFACE
  duckdb::duckdb nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB zstd::libzstd
  ${PG_LIBDIR}/libpgcommon_shlib.a ${PG_LIBDIR}/libpgport_shlib.a)

if(TARN_FUZZ)
  include(LibFuzzer.cmake)
  return()
endif()

# For `make test`: all harnesses in one unit, on the objects that the build has anyway.
# libfuzzer.cpp is here only for the lint to see it.
add_executable(fuzz_seeded seeded.cpp libfuzzer.cpp harness.cpp
  ${command_sources} ${text_sources} ${stored_sources}
  ${stored_server_sources} ${text_server_sources} server_stand_ins.cpp
  $<FILTER:$<TARGET_OBJECTS:tarn_command>,EXCLUDE,/main\\.cpp>)
target_link_libraries(fuzz_seeded PRIVATE
  fuzz_libraries tarn_transfer tarn_files postgres::server ${LIBPQ} CURL::libcurl OpenSSL::SSL rt)
target_compile_options(fuzz_seeded PRIVATE -O0 -g0)
set_target_properties(fuzz_seeded PROPERTIES UNITY_BUILD ${TARN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
