# Defines the target postgres::server, LIBPQ, and the installation's folders as PG_*DIR, all from
# pg_config. -DPG_CONFIG=PATH chooses the installation.
find_program(PG_CONFIG pg_config REQUIRED)

function(ask_pg_config variable flag)
  execute_process(COMMAND ${PG_CONFIG} ${flag} OUTPUT_VARIABLE answer
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_pg_config(PG_VERSION --version)
ask_pg_config(PG_BINDIR --bindir)
ask_pg_config(PG_INCLUDEDIR --includedir)
ask_pg_config(PG_SERVER_INCLUDEDIR --includedir-server)
ask_pg_config(PG_DOCDIR --docdir)
ask_pg_config(PG_LIBDIR --libdir)
ask_pg_config(PG_PKGLIBDIR --pkglibdir)
ask_pg_config(PG_SHAREDIR --sharedir)
if(NOT PG_VERSION MATCHES "^PostgreSQL 18")
  message(FATAL_ERROR "Tarn needs PostgreSQL 18, but ${PG_CONFIG} belongs to ${PG_VERSION}")
endif()

# The installation's own, even where a prefix has another.
find_library(LIBPQ pq HINTS ${PG_LIBDIR} NO_CMAKE_PATH NO_CACHE REQUIRED)

add_library(postgres::server INTERFACE IMPORTED)
target_include_directories(postgres::server INTERFACE ${PG_SERVER_INCLUDEDIR} ${PG_INCLUDEDIR})
# The server's own flags: its inline functions rely on them.
target_compile_options(postgres::server INTERFACE -fwrapv -fno-strict-aliasing)
