// add_files and copy_table.
#include "metastore/file_load.h"
#include "metastore/names.h"
#include "metastore/node_load.h"

extern "C" {
#include <tcop/tcopprot.h>
#include <utils/rls.h>
}

#include "catalog/catalog_server.h"
#include "pg/nodes.h"
#include "pg/statements.h"
#include "table/overlay.h"

namespace tarn::metastore {
namespace {

constexpr size_t kLongestOptions = size_t{1} << 16U;

int64_t parse_number(const std::string& key, const std::string& text, int64_t least, int64_t most) {
  char* end = nullptr;
  const int64_t number = strtoll(text.c_str(), &end, 10);
  if (!text.empty() && *end == '\0' && number >= least && number <= most) return number;
  fail_argument(fmt("option {} must be a whole number from {} to {}", key, least, most));
}

std::string parse_compression(const std::string& text) {
  constexpr std::array kCodecs{"snappy",  "zstd",   "gzip",        "lz4",
                               "lz4_raw", "brotli", "uncompressed"};
  std::string codec = ascii_lower(text);
  if (std::ranges::contains(kCodecs, codec)) return codec;
  fail_argument("unknown value of option compression", fmt("Use one of {}.", join(kCodecs, ", ")));
}

WriteOptions read_options(const std::string& path_or_json) {
  WriteOptions options;
  if (path_or_json.empty()) return options;
  std::string json = path_or_json;
  if (!json.starts_with('{')) {
    json.clear();
    SourceFile::at(path_or_json).read([&](std::string_view bytes) {
      json += bytes;
      if (json.size() > kLongestOptions)
        fail_argument(fmt("\"{}\" is too large for options", path_or_json));
    });
    if (json.starts_with("\xEF\xBB\xBF")) json.erase(0, 3);  // a byte-order mark
  }
  const auto members = pg::parse_json(json);
  if (!members) fail_argument("the options must be a JSON object of strings and numbers, in UTF-8");
  for (const auto& [key, value] : *members) {
    if (key == "compression") {
      options.compression = parse_compression(value);
    } else if (key == "compression_level") {
      options.compression_level = static_cast<int>(parse_number(key, value, 1, 22));
    } else if (key == "row_group_size") {
      options.row_group_rows = parse_number(key, value, kBlockRows, INT32_MAX);
    } else {
      fail_argument(fmt("unknown option \"{}\"", key),
                    "There are compression, compression_level and row_group_size.");
    }
  }
  return options;
}

// These two return whether they have loaded a row.
bool add_files_to(Relation relation, const Call& call) {
  if (pg::call(check_enable_rls, relation->rd_id, InvalidOid, false) ==
      RLS_ENABLED) {  // as COPY does
    throw Error(sqlstate::kFeatureNotSupported, "add_files() does not support row-level security",
                {}, "Use INSERT or copy_table().");
  }
  const std::vector<SourceFile> sources = SourceFile::all_at(call.text(1));
  const bool is_partitioned = !catalog::placement_of(relation->rd_id).partition_keys.empty();
  const WriteOptions options = read_options(is_partitioned ? call.text(2) : "");
  pg::Progress progress(call.name(), relation->rd_id, 0);
  RowLoader loader(relation, true);
  bool has_rows = false;
  {
    // What AFTER triggers add is no part of the load.
    const Overlay::Loading loading(relation, {options});
    for (const SourceFile& source : sources) load_file(relation, source, loader, progress);
    has_rows = loading.write_the_rest();
  }
  loader.finish();
  return has_rows;
}

void require_one_select(const std::string& query) {
  const List* statements = pg::call(pg_parse_query, query.c_str());
  const Node* only = list_length(statements) == 1 ? pg::nth<RawStmt>(statements, 0)->stmt : nullptr;
  if (only != nullptr && IsA(only, SelectStmt) && pg::as<SelectStmt>(only)->intoClause == nullptr)
    return;
  fail_argument("the query of copy_table() must be one SELECT");
}

bool copy_into(Relation relation, const Call& call) {
  require_one_select(call.text(1));
  const Overlay::Loading loading(relation, {read_options(call.text(2))});
  pg::execute(fmt("INSERT INTO {} {}", pg::qualified_name(relation->rd_id), call.text(1)));
  return loading.write_the_rest();
}

void load_table(const Call& call, Loader load) {
  if (catalog::is_node()) {
    load_from_node(call, load);
  } else if (load(pg::OpenRelation(open_for_loading(call), NoLock).get(), call)) {
    log_call(call);
  }
}

void add_files(const Call& call) { load_table(call, add_files_to); }
void copy_table(const Call& call) { load_table(call, copy_into); }

}  // namespace

TARN_SQL_FUNCTION(add_files)
TARN_SQL_FUNCTION(copy_table)

}  // namespace tarn::metastore
