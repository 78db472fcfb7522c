#include "pushdown/table_source.h"

extern "C" {
#include <parser/parse_relation.h>
#include <pgstat.h>
}

#include "base/text.h"
#include "pg/engine_host.h"
#include "pg/nodes.h"
#include "pg/settings.h"
#include "sqlgen/literal.h"

#include "table/contents.h"
#include "table/row_reader.h"
#include "translate/context.h"

namespace tarn::pushdown {
namespace {

// More than this goes into the engine's own memory, which can spill but is slow to fill.
size_t most_batch_bytes() { return settings::memory_limit_bytes() / 16; }

void require_regular(const ColumnStats& stats) {
  if (stats.has_irregular) translate::refuse("a stored value that the engine cannot hold");
}

}  // namespace

TableSource::TableSource(const RangeTblEntry* entry, const std::vector<int>& columns)
    : entry_(entry), row_stats_(columns.size()) {
  List* all = NIL;
  pg::call(expandRTE, pg::as<RangeTblEntry>(entry), 1, 0, VAR_RETURNING_DEFAULT, -1, true, nullptr,
           &all);
  for (int index = 0; const int number : columns) {
    const Var& column = *pg::nth<Var>(all, number - 1);
    const Codec codec = Codec::of(column.vartype, column.vartypmod);
    columns_.push_back({index++, field_for_engine(number, codec.type), codec});
  }
}

void TableSource::add_lake_table(Oid leaf_oid, Snapshot snapshot, const history::ScanPoint& point) {
  const pg::OpenRelation opened(leaf_oid, AccessShareLock);
  Relation relation = opened.get();
  Leaf& leaf = leaves_.emplace_back(pg::call(CreateTupleDescCopyConstr, relation->rd_att));
  Attributes in_leaf = columns_;
  for (Attribute& column : in_leaf) {
    const int number = pg::call([&] {
      const auto own = static_cast<AttrNumber>(column.field.id);
      if (leaf_oid == entry_->relid) return own;
      return get_attnum(leaf_oid, get_attname(entry_->relid, own, false));
    });
    column.index = number - 1;
    leaf.fields.push_back({number, column.field.name, column.field.type});
  }
  const RowEncoder encoder(in_leaf);
  for (Piece& piece : history::pieces_for_scan(relation, snapshot, point)) {
    if (piece.file() != nullptr) {
      leaf.files.push_back(std::move(piece));
    } else {
      add_pack(piece, relation->rd_att, encoder);
    }
  }
  pg::call([&] { pgstat_count_heap_scan(relation); });
}

void TableSource::add_pack(const Piece& piece, TupleDesc descriptor, const RowEncoder& encoder) {
  const std::shared_ptr<const RowPack> pack = load_pack(piece);
  RowBuffer row(descriptor->natts);
  for (int64_t position = 0; position < piece.ids.size(); ++position) {
    if (piece.hides(piece.ids.at(position))) continue;
    pack->deform(position, descriptor, row.values(), row.nulls());
    append(encoder, row.values(), row.nulls());
  }
}

void TableSource::add_input(PlanState* input) {
  const RowEncoder encoder(columns_);
  const auto next = [&]() -> TupleTableSlot* {
    TupleTableSlot* slot = ExecProcNode(input);
    if (TupIsNull(slot)) return nullptr;
    slot_getallattrs(slot);
    return slot;
  };
  const pg::SwitchContext for_the_query(input->state->es_query_cxt);
  while (const TupleTableSlot* slot = pg::call(next))
    append(encoder, slot->tts_values, slot->tts_isnull);
}

void TableSource::append(const RowEncoder& encoder, const Datum* values, const bool* nulls) {
  pg::check_for_interrupts();
  if (!rows_) rows_ = encoder.new_batch();
  encoder.append(*rows_, values, nulls);
  if (rows_->memory() > most_batch_bytes()) hand_over_rows();
}

void TableSource::hand_over_rows() {
  if (!rows_) return;
  for (size_t i = 0; i < columns_.size(); ++i) row_stats_[i].merge(measure(*rows_, i));
  if (!spool_) spool_.emplace(pg::engine_database(), pg::sleep_until_readable);
  spool_->add(std::move(rows_));
}

size_t TableSource::place_of(int column) const {
  const auto found = std::ranges::find(columns_, column, [](auto& each) { return each.field.id; });
  if (found == columns_.end()) translate::refuse("a column that the plan did not foresee");
  return found->index;
}

ColumnStats TableSource::stats(int column) {
  hand_over_rows();
  const size_t place = place_of(column);
  ColumnStats merged = row_stats_[place];
  for (const Leaf& leaf : leaves_) {
    for (const Piece& piece : leaf.files) merged.merge(leaf.stats(piece, place));
  }
  return merged;
}

void TableSource::check_files() const { std::ranges::for_each(reads_, &FileRead::check_files); }

ChosenFiles TableSource::choose(const Condition& pruning) {
  hand_over_rows();
  std::ranges::for_each(row_stats_, require_regular);
  ChosenFiles chosen;
  std::vector<std::string> parts;
  std::vector<std::pair<const Leaf*, std::vector<const Piece*>>> groups;
  // Files of different leaves are read together too, unless a leaf's own default is involved.
  const auto fits_last_group = [&](const Leaf& leaf, const Piece& piece) {
    const auto& [first_leaf, pieces] = groups.back();
    const auto is_stored = [&](const Field& field) {
      return piece.file()->columns.contains(field.id);
    };
    return first_leaf->fields == leaf.fields &&
           FileRead::read_alike(*pieces[0], piece, leaf.fields) &&
           (first_leaf == &leaf || std::ranges::all_of(leaf.fields, is_stored));
  };
  for (const Leaf& leaf : leaves_) {
    for (const Piece& piece : leaf.files) {
      if (!may_match(pruning, [&](int column) { return leaf.stats(piece, place_of(column)); })) {
        ++chosen.pruned;
        continue;
      }
      ++chosen.read;
      for (size_t place = 0; place < columns_.size(); ++place) {
        require_regular(leaf.stats(piece, place));
      }
      if (groups.empty() || !fits_last_group(leaf, piece)) groups.push_back({&leaf, {}});
      groups.back().second.push_back(&piece);
    }
  }
  for (const auto& [leaf, pieces] : groups) {
    parts.push_back(reads_.emplace_back(pieces, leaf->descriptor, leaf->fields).sql());
  }
  if (spool_) parts.append_range(spool_->tables());

  const auto name = [](const Attribute& column) { return column.field.name; };
  const auto null = [](const Attribute& column) {
    return fmt("{} AS {}", sqlgen::literal(column.field.type, std::nullopt), column.field.name);
  };
  const auto select = [&](const std::string& part) {
    return fmt("SELECT {} FROM {}", columns_.empty() ? "true" : join(columns_, ", ", name), part);
  };
  if (parts.empty()) {
    chosen.sql =
        fmt("(SELECT {} WHERE false)", columns_.empty() ? "true" : join(columns_, ", ", null));
  } else if (parts.size() == 1) {
    chosen.sql = parts.front();
  } else {
    chosen.sql = fmt("({})", join(parts, " UNION ALL ", select));
  }
  return chosen;
}

}  // namespace tarn::pushdown
