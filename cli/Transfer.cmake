# The parts of import and export that handle every row. Unlike the rest, they are optimized.
find_package(EXPAT REQUIRED)
find_package(simdjson REQUIRED)
find_package(utf8proc REQUIRED)
find_package(zstd REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)

function(command_sources_in variable)
  set(all)
  foreach(folder IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${found} PROPERTIES UNITY_GROUP ${group})
    list(APPEND all ${found})
  endforeach()
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

# Reading files and inferring types. It does not link libpq.
command_sources_in(file_sources import/values import/read import/plan)
add_library(tarn_files STATIC ${file_sources})
target_include_directories(tarn_files PUBLIC .)
target_include_directories(tarn_files SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIR})
target_link_libraries(tarn_files PUBLIC tarn_core PRIVATE
  EXPAT::EXPAT simdjson::simdjson utf8proc::utf8proc ZLIB::ZLIB zstd::libzstd ${LIBZIP})
# Where GNU's libiconv is installed, its header hides that of the C library.
find_library(LIBICONV iconv)
target_link_libraries(tarn_files PRIVATE $<$<BOOL:${LIBICONV}>:${LIBICONV}>)

# Objects, since nothing refers to a subcommand's registration.
command_sources_in(transfer_sources import export output)
add_library(tarn_transfer OBJECT ${transfer_sources})
target_link_libraries(tarn_transfer PRIVATE tarn_files)
target_compile_options(tarn_transfer PRIVATE -O1)

set_target_properties(tarn_files tarn_transfer PROPERTIES
  UNITY_BUILD ${TARN_UNITY} UNITY_BUILD_MODE GROUP)
