// What a catalog server does for its compute nodes.
//
// A node is an ordinary client, and any role can call these. Each checks the privileges that the
// same work needs here, and none tells a secret.
#include "catalog/snapshots.h"
#include "history/past.h"
#include "history/scan_point.h"
#include "metastore/names.h"
#include "metastore/source_file.h"
#include "node/greeting.h"
#include "node/listing.h"
#include "node/remote_commit.h"
#include "node/wire.h"
#include "storage/uri.h"
#include "table/cleanup.h"
#include "table/overlays.h"
#include "table/partition_sort.h"
#include "table/stores.h"

extern "C" {
#include <pgstat.h>
}

namespace tarn::metastore {
namespace {

// A value cannot exceed a gigabyte.
void reply(const Call& call, const std::string& message) {
  constexpr size_t kPieceBytes = size_t{1} << 20U;
  call.begin_rows();
  for (size_t start = 0; start < message.size(); start += kPieceBytes) {
    const Datum piece = text_datum(message.substr(start, kPieceBytes));
    call.add_row({piece});
    pg::call(pfree, DatumGetPointer(piece));
  }
}

// By the call's first argument. Locks it, if the caller has the privilege.
Oid open_by_id(const Call& call, AclMode privilege, LOCKMODE mode) {
  const std::string path = call.text(0) + '/';
  Oid table = catalog::relation_with_path(path);
  for (const Oid own : txn::noted(txn::Change::Definition)) {
    if (pg::is_lake_table(own) && new_files::table_path(own) == path) table = own;
  }
  if (!pg::is_lake_table(table)) {
    throw Error(sqlstate::kUndefinedTable, "the table no longer exists on the catalog server", {},
                "If another has its name, call metastore.create_view() with replace => true.");
  }
  require_usage(pg::call(get_rel_namespace, table));
  if (privilege != ACL_NO_RIGHTS) require_privilege(table, privilege);
  lock_lake_table(table, mode);
  return table;
}

Oid open_by_id_for_loading(const Call& call) {
  call.require_writable();
  const Oid table = open_by_id(call, ACL_INSERT, RowExclusiveLock);
  node::require_loadable_by_nodes(pg::OpenRelation(table, NoLock).get());
  return table;
}

void node_greeting(const Call& call) { reply(call, node::encode(node::Greeting::own())); }

void node_find(const Call& call) { reply(call, node::id_of(find_any_table(call))); }

// As open to all as pg_attribute is.
void node_describe(const Call& call) {
  const pg::OpenRelation table(open_by_id(call, ACL_NO_RIGHTS, AccessShareLock), NoLock);
  node::require_portable_types(table.get());
  reply(call, node::encode(node::describe(table.get())));
}

void node_open_for_reading(const Call& call) {
  const Oid found = find_lake_table(call.text(0));
  require_privilege(found, ACL_SELECT);
  lock_lake_table(found, AccessShareLock);
  const pg::OpenRelation table(found, NoLock);
  node::require_readable_by_nodes(table.get());
  reply(call, node::encode(node::describe(table.get())));
}

// TRUNCATE and rewrites show at once, even to an older snapshot. A reader on this server takes its
// snapshot after the lock, but a node has one from before it waited, and would find no rows.
Contents contents_at_snapshot(Relation table) {
  Snapshot snapshot = GetActiveSnapshot();
  const auto entry = catalog::find_table(table->rd_id);
  const auto current = read_generation(table);
  const bool has_own_rows = current && overlays::find(current->id) != nullptr;
  if (entry && RelationIsPermanent(table) && !has_own_rows) {
    const auto seen = catalog::live_generation(entry->id, snapshot);
    if (seen && seen != catalog::live_generation(entry->id, pg::FreshSnapshot().get()))
      return {.others = history::past_of(table, catalog::Timeline(snapshot).newest()).pieces};
  }
  return history::contents_for_scan(table, snapshot);
}

void node_list(const Call& call) {
  const pg::OpenRelation table(open_by_id(call, ACL_SELECT, AccessShareLock), NoLock);
  node::require_readable_by_nodes(table.get());
  const NullableDatum moment = call.info()->args[2];
  const auto kind = call.flag(1) ? Moment::Kind::Time : Moment::Kind::Snapshot;
  const Contents contents =
      moment.isnull ? contents_at_snapshot(table.get())
                    : history::contents_for_scan(table.get(), GetActiveSnapshot(),
                                                 Moment{kind, DatumGetInt64(moment.value)});
  pg::call([&] { pgstat_count_heap_scan(table.get()); });
  reply(call, node::encode_listing(table.get(), contents, call.text(3)));
}

void node_sources(const Call& call) {
  const std::string path = call.text(0);
  reply(call,
        node::encode(call.flag(1) ? SourceFile::all_at(path) : std::vector{SourceFile::at(path)}));
}

void node_open_for_loading(const Call& call) {
  const pg::OpenRelation table(open_for_loading(call), NoLock);
  node::require_loadable_by_nodes(table.get());
  reply(call, node::encode(node::describe_for_loading(table.get())));
}

bool are_hive_folders(const std::string& below, size_t keys) {
  const auto is_folder = [](const auto& part) { return std::ranges::contains(part, '='); };
  return storage::percent_encode(below, "%=/") == below &&
         (keys == 0 ? below.empty() : below.ends_with('/')) &&
         std::cmp_equal(std::ranges::count(below, '/'), keys) &&
         std::ranges::all_of(std::views::split(below, '/') | std::views::take(keys), is_folder);
}

void node_lend_path(const Call& call) {
  const Oid table = open_by_id_for_loading(call);
  const std::string below = call.text(1);
  if (!are_hive_folders(below, catalog::placement_of(table).partition_keys.size()))
    node::fail_malformed();
  reply(call, new_files::lend(table, below));
}

// So that a role that cannot write to the storage cannot make the table unreadable either.
void require_in_storage(const DataFile& file) {
  bool is_there = false;
  if (storage::is_on_s3(file.path)) {
    const std::string stem = file.path.substr(0, file.path.size() - kDataFileExtension.size());
    is_there = std::ranges::contains(store_of(stem)->list(stem, pg::check_for_interrupts),
                                     kDataFileExtension);
  } else {
    std::error_code missing;
    is_there = std::cmp_equal(std::filesystem::file_size(file.path, missing), file.bytes);
  }
  if (is_there && file.bytes > 0) return;
  throw Error(sqlstate::kUndefinedFile,
              fmt("the catalog server does not find the node's file \"{}\"", file.path), {},
              "Both must reach the same storage under the same URI.");
}

void check_lent_file(Relation table, const DataFile& file) {
  const catalog::Placement placement = catalog::placement_of(table->rd_id);
  const Attributes columns = attributes_of(table->rd_att);
  if (!new_files::take_back(file.path) ||
      file.partition.size() != placement.partition_keys.size() ||
      !std::ranges::equal(file.columns | std::views::keys, columns, {}, {},
                          [](const Attribute& column) { return column.field.id; })) {
    node::fail_malformed();
  }
  const std::string folder = catalog::use_storage(placement.storage).location +
                             new_files::table_path(table->rd_id) +
                             hive_folders(table->rd_att, placement.partition_keys, file.partition);
  if (!file.path.starts_with(folder)) node::fail_malformed();
  require_in_storage(file);
}

void node_add_files(const Call& call) {
  const pg::OpenRelation table(open_by_id_for_loading(call), NoLock);
  auto files = node::decode<std::vector<DataFile>>(payload_of(call.datum(1)));
  const std::string kind = call.text(2);
  const auto arguments = pg::parse_json(call.text(3));
  if ((kind != "add_files" && kind != "copy_table") || !arguments || files.empty())
    node::fail_malformed();
  const Overlay::Loading loading(table.get(), {.is_arranged = true});
  for (DataFile& file : files) {
    check_lent_file(table.get(), file);
    const int64_t rows = file.rows();
    file.id = 0;
    overlays::of(table.get())
        .attach(table.get(), std::move(file), rows, pg::call(GetCurrentCommandId, true));
    pg::call(pgstat_count_heap_insert, table.get(), rows);
  }
  txn::defer([=](catalog::SnapshotRun& run) { run.log(kind.c_str(), *arguments); });
  reply(call, {});
}

Datum node_prepare_commit(const Call& call) {
  const auto id = node::make_transaction_id_durable();
  return id ? UInt64GetDatum(*id) : call.null();
}

Datum node_clean_up(const Call& call) {
  call.require_admin();
  pg::call(PreventCommandDuringRecovery, "cleanup()");
  return BoolGetDatum(
      clean_up_after_node(node::decode<std::vector<std::string>>(payload_of(call.datum(0)))));
}

}  // namespace

TARN_SQL_FUNCTION(node_greeting)
TARN_SQL_FUNCTION(node_find)
TARN_SQL_FUNCTION(node_describe)
TARN_SQL_FUNCTION(node_open_for_reading)
TARN_SQL_FUNCTION(node_list)
TARN_SQL_FUNCTION(node_sources)
TARN_SQL_FUNCTION(node_open_for_loading)
TARN_SQL_FUNCTION(node_lend_path)
TARN_SQL_FUNCTION(node_add_files)
TARN_SQL_FUNCTION(node_prepare_commit)
TARN_SQL_FUNCTION(node_clean_up)

}  // namespace tarn::metastore
