# The libFuzzer targets, under ASan and UBSan. Only the parsers and what they call are built.
find_package(EXPAT REQUIRED)
find_package(simdjson REQUIRED)
find_package(utf8proc REQUIRED)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -O1 -D_GLIBCXX_ASSERTIONS -w)
add_link_options(${sanitizers} -fsanitize=fuzzer)

# One unit, so private names must differ within it.
function(fuzzed_objects name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/read/(input|parquet)\\.cpp")  # they need the engine
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE fuzz_libraries)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

fuzzed_objects(fuzzed_base ${src}/base/*.cpp harness.cpp libfuzzer.cpp)
fuzzed_objects(fuzzed_model ${src}/model/column.cpp ${src}/model/id_set.cpp
  ${src}/model/json_text.cpp ${src}/model/packed_rows.cpp ${src}/model/regex.cpp
  ${src}/model/row_ids.cpp ${src}/model/scalar.cpp ${src}/model/type.cpp)
fuzzed_objects(fuzzed_storage ${src}/storage/local_file.cpp ${src}/storage/s3_answer.cpp
  ${src}/storage/store.cpp ${src}/storage/uri.cpp ${src}/storage/write_marker.cpp)
fuzzed_objects(fuzzed_values ${cli}/import/values/*.cpp ${cli}/export/server_text.cpp
  ${cli}/output/csv_text.cpp)
fuzzed_objects(fuzzed_read ${cli}/import/read/*.cpp)
fuzzed_objects(fuzzed_plan ${cli}/import/plan/*.cpp)
fuzzed_objects(fuzzed_requests ${cli}/common/*.cpp ${cli}/db/table_name.cpp ${cli}/serve/http.cpp
  ${cli}/serve/json_patch.cpp ${cli}/serve/origin.cpp)
fuzzed_objects(stored_harnesses ${stored_sources})
fuzzed_objects(text_harnesses ${text_sources} ${src}/iceberg/name_mapping.cpp)
fuzzed_objects(command_harnesses ${command_sources})
fuzzed_objects(stored_server_harnesses ${stored_server_sources})
fuzzed_objects(text_server_harnesses ${text_server_sources})
fuzzed_objects(stand_ins server_stand_ins.cpp)
foreach(objects stored_server_harnesses text_server_harnesses stand_ins)
  target_link_libraries(${objects} PRIVATE postgres::server)
endforeach()
target_link_libraries(fuzzed_model PRIVATE roaring::roaring)
target_link_libraries(fuzzed_read PRIVATE EXPAT::EXPAT simdjson::simdjson ${LIBZIP} ${LIBICONV})
foreach(objects fuzzed_values fuzzed_plan)
  target_link_libraries(${objects} PRIVATE utf8proc::utf8proc)
endforeach()

function(fuzz_target name)
  add_executable(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_base fuzzed_model fuzzed_requests ${ARGN})
endfunction()

fuzz_target(extension fuzzed_storage stand_ins
  text_harnesses text_server_harnesses stored_harnesses stored_server_harnesses)
fuzz_target(command fuzzed_values fuzzed_read fuzzed_plan command_harnesses)
