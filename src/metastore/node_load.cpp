#include "metastore/node_load.h"

#include "catalog/labels.h"
#include "metastore/ddl.h"
#include "metastore/names.h"
#include "metastore/node_columns.h"
#include "node/session.h"
#include "pg/uuid.h"
#include "table/generation.h"
#include "table/new_files.h"
#include "table/overlays.h"

namespace tarn::metastore {
namespace {

// Under the table's name, for the sake of error messages.
Oid create_likeness(const std::string& schema, const node::Description& remote) {
  execute_as_superuser(
      fmt("SET LOCAL tarn.default_storage = ''; CREATE SCHEMA {0}; CREATE TABLE {0}.{1} () USING "
          "lake; GRANT USAGE ON SCHEMA {0} TO {2}; GRANT INSERT ON {0}.{1} TO {2}",
          pg::identifier(schema), pg::identifier(remote.name), role_name(GetUserId())));
  const Oid table = pg::call(get_relname_relid, remote.name.c_str(), find_schema(schema));
  complete_columns(table, remote.columns);
  catalog::set_placement(table,
                         {.partition_keys = remote.partition_keys, .sort_key = remote.sort_key});
  return table;
}

// Does what a commit would, up to the catalog rows.
std::vector<DataFile> finish_files(Relation likeness) {
  Overlay& overlay = overlays::of(likeness);
  overlay.settle(likeness);
  std::vector<DataFile> files;
  for (const Overlay::Segment& segment : overlay.segments()) {
    if (segment.ids.size() > 0) files.push_back(*segment.writer->finish());
  }
  return files;
}

}  // namespace

void load_from_node(const Call& call, Loader load) {
  call.require_writable();
  const auto remote = node::decode<node::Description>(
      node::Session::for_changing().request("node_open_for_loading", {call.text(0)}));
  const std::string schema = "tarn load " + pg::new_uuid();
  const Oid table = create_likeness(schema, remote);
  {
    const pg::OpenRelation likeness(table, NoLock);
    // Anew each time: the query can have listed the table, and that listing must not be kept.
    const auto request = [](const char* function, const node::Values& arguments) {
      return node::Session::for_changing().request(function, arguments);
    };
    const new_files::Borrowing paths(table, [&](const std::string& below) {
      return request("node_lend_path", {remote.id, below});
    });
    if (load(likeness.get(), call)) {
      const std::vector<DataFile> files = finish_files(likeness.get());
      request("node_add_files", {remote.id, node::as_parameter(node::encode(files)), call.name(),
                                 pg::format_json(call.arguments())});
      for (const DataFile& file : files) new_files::disown(file.path);
    }
    overlays::all().erase(ensure_generation(likeness.get()).id);
  }
  execute_as_superuser(
      fmt("DROP TABLE {}; DROP SCHEMA {}", pg::qualified_name(table), pg::identifier(schema)));
}

}  // namespace tarn::metastore
