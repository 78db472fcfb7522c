# The tarn command. It talks to PostgreSQL through libpq only. Of the extension it links just
# the layers that need no server.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)

include(Transfer.cmake)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM command_sources ${file_sources} ${transfer_sources})
add_executable(tarn_command ${command_sources})
set_target_properties(tarn_command PROPERTIES OUTPUT_NAME tarn)
target_include_directories(tarn_command PRIVATE . ../src)
target_include_directories(tarn_command SYSTEM PRIVATE ${PG_INCLUDEDIR})
target_compile_definitions(tarn_command PRIVATE TARN_VERSION="${PROJECT_VERSION}")
target_link_libraries(tarn_command PRIVATE
  tarn_transfer tarn_files
  ${LIBPQ} CLI11::CLI11 CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::SSL Threads::Threads)

# The header-only libraries take nearly all of the time to compile and to lint, so each is read in
# one unit, and none is optimized: the command spends its time waiting for PostgreSQL.
set_target_properties(tarn_command PROPERTIES UNITY_BUILD ${TARN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp serve/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(tarn_command PRIVATE -O0 -g0)

include(${PROJECT_SOURCE_DIR}/cmake/Web.cmake)

install_binary(tarn_command ${PG_BINDIR} command)
