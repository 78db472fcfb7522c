#include "metastore/forwarding.h"

extern "C" {
#include <funcapi.h>
}

#include "history/scan_point.h"
#include "metastore/names.h"
#include "node/remote_table.h"
#include "node/session.h"
#include "pg/statements.h"
#include "table/cleanup.h"

namespace tarn::metastore {
namespace {

using node::Session;

constexpr size_t kRowsPerFetch = 10'000;

std::string name_on_server(Oid remote_table) {
  const node::Description table = ask_for_description(node::linked_id(remote_table));
  return fmt("{}.{}", pg::identifier(table.schema), pg::identifier(table.name));
}

// The arguments of a call as the parameters of a statement. A regclass becomes the table's name.
struct Parameters {
  explicit Parameters(const Call& call, int first = 0) {
    Oid* types = nullptr;
    int count = 0;
    result_type = pg::call(get_func_signature, call.info()->flinfo->fn_oid, &types, &count);
    for (int i = first; i < count; ++i) {
      const Datum value = call.datum(i);
      const bool is_table = types[i] == REGCLASSOID;
      if (is_table) table = DatumGetObjectId(value);
      values.emplace_back(is_table ? name_on_server(table) : node::text_of(value, types[i]));
      list += fmt("{}${}::{}", i > first ? ", " : "", values.size(),
                  pg::call(format_type_be_qualified, is_table ? TEXTOID : types[i]));
    }
  }

  std::string list;
  node::Values values;
  Oid table = InvalidOid;
  Oid result_type;
};

// `table` stands in for every regclass, whose OID would be the catalog server's.
void add_remote_rows(const Call& call, const std::string& query, const node::Values& parameters,
                     Oid table = InvalidOid) {
  call.begin_rows();
  const auto* result = reinterpret_cast<ReturnSetInfo*>(call.info()->resultinfo);
  AttInMetadata* inputs = pg::call(TupleDescGetAttInMetadata, result->setDesc);
  Session& session = Session::for_reading();
  session.run("DECLARE result NO SCROLL CURSOR FOR " + query, parameters);
  const pg::Arena scratch;
  for (size_t fetched = kRowsPerFetch; fetched == kRowsPerFetch;) {
    node::Rows rows = session.run(fmt("FETCH {} result", kRowsPerFetch));
    fetched = rows.size();
    for (node::Values& row : rows) {
      if (std::ssize(row) != result->setDesc->natts) node::fail_malformed();
      std::vector<char*> cells;
      for (int i = 0; auto& cell : row) {
        if (TupleDescAttr(result->setDesc, i++)->atttypid == REGCLASSOID)
          cell = table != InvalidOid ? std::optional(std::to_string(table)) : std::nullopt;
        cells.push_back(cell ? cell->data() : nullptr);
      }
      const auto in_scratch = scratch.reuse();
      pg::call([&] {
        tuplestore_puttuple(result->setResult, BuildTupleFromCStrings(inputs, cells.data()));
      });
    }
  }
  session.run("CLOSE result");
}

Oid remote_table_named(const std::string& name) {
  const std::vector<Oid> tables =
      node::remote_tables_of(Session::for_reading().request("node_find", {name}));
  return tables.empty() ? InvalidOid : tables.front();
}

Datum forward(const Call& call, const Parameters& parameters, Session& session) {
  const std::string query = fmt("SELECT * FROM metastore.{}({})", call.name(), parameters.list);
  if (call.info()->flinfo->fn_retset) {
    add_remote_rows(
        call, query, parameters.values,
        parameters.table != InvalidOid ? parameters.table : remote_table_named(call.text(0)));
    return 0;
  }
  std::optional<std::string> text = session.run(query, parameters.values).at(0).at(0);
  if (!text) return call.null();
  return pg::call([&] {
    Oid input = InvalidOid;
    Oid input_parameter = InvalidOid;
    getTypeInputInfo(parameters.result_type, &input, &input_parameter);
    return OidInputFunctionCall(input, text->data(), input_parameter, -1);
  });
}

// Empty on any other database.
void node_snapshots(const Call& call) {
  if (catalog::is_node()) {
    add_remote_rows(call, "TABLE metastore.snapshots", {});
  } else {
    call.begin_rows();
  }
}

}  // namespace

Datum forward_change(const Call& call) {
  call.require_writable();
  return forward(call, Parameters(call), Session::for_changing());
}

Datum forward_question(const Call& call) {
  return forward(call, Parameters(call), Session::for_reading());
}

void forward_with(const Call& call, int index, const std::string& value) {
  Parameters parameters(call);
  parameters.values.at(index) = value;
  forward(call, parameters, Session::for_changing());
}

void table_changes_from_node(const Call& call) {
  const Oid table = history::table_of_row_type(call.type(0));
  const std::string name = name_on_server(table);
  require_privilege(table, ACL_SELECT);
  require_all_rows(table);
  const pg::OpenRelation relation(table, NoLock);
  std::ignore = node::contents_of(relation.get());  // checks its columns
  const auto cell = [](const Attribute& it) {
    return "(\"row\")." + pg::identifier(it.field.name);
  };
  const Parameters points(call, 1);
  add_remote_rows(
      call,
      fmt("SELECT snapshot_id, change_type, ROW({}) FROM metastore.table_changes(NULL::{}, {})",
          join(attributes_of(relation->rd_att), ", ", cell), name, points.list),
      points.values);
}

void cleanup_from_node(const Call& /*call*/) {
  pg::call(PreventCommandDuringRecovery, "cleanup()");
  Session& session = Session::for_reading();
  session.run("SELECT metastore.cleanup()");
  for (const auto& marker : storage::WriteMarker::claim_abandoned(node_marker_folder())) {
    const node::Rows is_done = session.run("SELECT metastore.node_clean_up($1)",
                                           {node::as_parameter(node::encode(marker->paths()))});
    if (is_done.at(0).at(0) == "t") marker->remove();
  }
}

node::Description ask_for_description(const std::string& table_id) {
  return node::decode<node::Description>(
      Session::for_reading().request("node_describe", {table_id}));
}

TARN_SQL_FUNCTION(node_snapshots)

}  // namespace tarn::metastore
