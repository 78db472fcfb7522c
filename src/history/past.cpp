#include "history/past.h"

extern "C" {
#include <pgtime.h>
#include <utils/datum.h>
#include <utils/rls.h>
}

#include "catalog/deletes.h"
#include "catalog/layouts.h"
#include "convert/row_converter.h"
#include "history/points.h"
#include "pg/scopes.h"
#include "table/file_series.h"
#include "table/generation.h"
#include "table/hidden_rows.h"
#include "table/table_scan.h"

namespace tarn::history {
namespace {

bool have_the_same_default(TupleDesc a, TupleDesc b, int index) {
  bool is_a_null = true;
  bool is_b_null = true;
  const Datum in_a = pg::call(getmissingattr, a, index + 1, &is_a_null);
  const Datum in_b = pg::call(getmissingattr, b, index + 1, &is_b_null);
  if (is_a_null || is_b_null) return is_a_null == is_b_null;
  const FormData_pg_attribute& form = *TupleDescAttr(a, index);
  return pg::call(datum_image_eq, in_a, in_b, form.attbyval, form.attlen);
}

bool reads_the_same(TupleDesc old, TupleDesc today) {
  return std::ranges::all_of(std::views::iota(0, old->natts), [&](int i) {
    const FormData_pg_attribute& before = *TupleDescAttr(old, i);
    const FormData_pg_attribute& now = *TupleDescAttr(today, i);
    if (now.attisdropped) return before.attlen == now.attlen && before.attalign == now.attalign;
    return before.atttypid == now.atttypid && before.atttypmod == now.atttypmod &&
           have_the_same_default(old, today, i);
  });
}

// Columns that have been dropped since need no conversion, nor their types to exist.
void keep_todays_columns(TupleDesc old, Relation relation) {
  for (int i = 0; i < old->natts; ++i) {
    FormData_pg_attribute& column = *TupleDescAttr(old, i);
    const FormData_pg_attribute& today = *TupleDescAttr(relation->rd_att, i);
    column.attisdropped = today.attisdropped;
    column.attname = today.attname;
    populate_compact_attribute(old, i);
    if (column.attisdropped || pg::call(get_typisdefined, column.atttypid)) continue;
    throw Error(sqlstate::kWrongState, fmt("the type that column \"{}\" had then has been dropped",
                                           NameStr(today.attname)));
  }
}

// All rows and columns are cast before any policy applies, and an error can quote a value.
const TupleTableSlot* cast_discreetly(RowConverter& converter, const TupleTableSlot* row,
                                      bool may_quote) try {
  return converter.convert(row);
} catch (const pg::ServerError& error) {
  ErrorData* data = error.data;
  if (may_quote || data == nullptr || data->sqlerrcode == ERRCODE_QUERY_CANCELED) throw;
  data->message = const_cast<char*>("a past value has no cast to the type that its column has now");
  data->hint = const_cast<char*>("A role that may read the whole table is told which.");
  data->detail = data->context = data->internalquery = nullptr;
  throw;
}

bool may_read_whole(Relation relation) {
  return pg::call(pg_class_aclcheck, relation->rd_id, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
         pg::call(check_enable_rls, relation->rd_id, InvalidOid, true) != RLS_ENABLED;
}

}  // namespace

std::vector<catalog::Stored> list_since(const catalog::TableEntry& table, int64_t generation,
                                        int64_t snapshot) {
  std::vector<catalog::Stored> stored = catalog::list_files(table, generation, GetActiveSnapshot());
  stored.append_range(catalog::list_batches(table, generation, GetActiveSnapshot()));
  stored.append_range(
      catalog::list_ended(table, generation, GetActiveSnapshot(),
                          [&](int64_t end, TransactionId) { return end > snapshot; }));
  return stored;
}

std::vector<Piece> pieces_at(std::span<const catalog::Stored> stored, int64_t generation,
                             int64_t snapshot, IdSet hidden) {
  std::vector<Piece> pieces;
  for (const catalog::Stored& each : stored) {
    if (each.span.contains(snapshot)) pieces.push_back(piece_of(each));
  }
  catalog::visit_deletes(generation, snapshot, GetActiveSnapshot(),
                         [&](const catalog::DeleteRecord& record) {
                           if (record.span.contains(snapshot)) hidden.add(record.ids);
                         });
  return without(std::move(pieces), std::move(hidden));
}

std::vector<Piece> in_todays_columns(Relation relation, const catalog::GenerationEntry& generation,
                                     std::vector<Piece> pieces) {
  const auto current = read_generation(relation);
  if (pieces.empty() || (current && current->id == generation.id)) return pieces;
  std::vector<catalog::Layout> layouts =
      catalog::layouts_since(generation.table_id, generation.span.end);
  if (std::ranges::all_of(layouts, std::bind_back(reads_the_same, relation->rd_att),
                          &catalog::Layout::columns))
    return pieces;

  for (const catalog::Layout& layout : layouts) keep_todays_columns(layout.columns, relation);
  layouts.push_back({relation->rd_att, pg_get_timezone_name(session_timezone)});
  std::deque<RowConverter> steps;
  std::vector<pg_tz*> zones;
  for (const auto& [from, to] : layouts | std::views::pairwise) {
    steps.emplace_back(from.columns, to.columns);
    pg_tz* zone = pg::call(pg_tzset, to.time_zone.c_str());
    zones.push_back(zone != nullptr ? zone : session_timezone);
  }
  const pg::ErrorContext context(
      fmt("casting past rows of \"{}\" to the types that its columns have now",
          pg::relation_name(relation)));
  FileSeries files(relation->rd_att,
                   [](const PartitionValues&) { return new_files::reserve_scratch(); });
  const bool may_quote = may_read_whole(relation);
  const pg::VirtualSlot stored(layouts.front().columns);
  for (TableScan scan(relation->rd_id, std::move(pieces)); scan.advance(true);) {
    scan.read(stored.get());
    const TupleTableSlot* row = stored.get();
    for (size_t i = 0; i < steps.size(); ++i) {
      const pg::Assignment as_at_the_time(session_timezone, zones[i]);
      row = cast_discreetly(steps[i], row, may_quote);
    }
    files.add(scan.id(), row->tts_values, row->tts_isnull);
  }
  std::vector<Piece> converted;
  for (const auto& writer : files.finish())
    converted.push_back({writer->finish()->ids, writer->finish()});
  return converted;
}

Past past_of(Relation relation, int64_t snapshot) {
  const auto table = hold_history(relation, snapshot);
  if (!table || table->begin_snapshot > snapshot) {
    // Its parent had none of its rows yet.
    if (relation->rd_rel->relispartition && !(table && table->was_converted)) return {};
    throw Error(sqlstate::kInvalidParameterValue,
                fmt("lake table \"{}\" did not exist at snapshot {}", pg::relation_name(relation),
                    snapshot));
  }
  const pg::FreshSnapshot now;
  for (const catalog::GenerationEntry& generation :
       catalog::list_generations(table->id, now.get())) {
    if (!generation.span.contains(snapshot)) continue;
    std::vector<Piece> pieces =
        pieces_at(list_since(*table, generation.id, snapshot), generation.id, snapshot,
                  hidden_rows(relation, now.get(), generation.id));
    return {generation.id, in_todays_columns(relation, generation, std::move(pieces))};
  }
  std::ignore = hidden_rows(relation, now.get());  // the table itself can be hidden
  return {};
}

}  // namespace tarn::history
