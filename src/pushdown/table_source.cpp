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
#include "table/file_check.h"
#include "table/row_reader.h"
#include "translate/context.h"

namespace tarn::pushdown {
namespace {

// More than this goes into the engine's own memory, which can spill but is slow to fill.
size_t most_batch_bytes() { return settings::memory_limit_bytes() / 16; }

void require_regular(const ColumnStats& stats) {
  if (stats.has_irregular) translate::refuse("a stored value that the engine cannot hold");
}

// The bounds of strings are cut short, and those of floats leave out NaN and the sign of zero.
bool is_exact(const ColumnStats& stats, Type type, bool needs_bounds) {
  if (stats.has_irregular) return false;
  if (!needs_bounds || !stats.has_values()) return true;
  return !type.is_string() && stats.min && stats.max && !stats.has_nan && !stats.has_negative_zero;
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
  Leaf& leaf =
      leaves_.emplace_back(leaf_oid, pg::call(CreateTupleDescCopyConstr, relation->rd_att));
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
  leaf.contents = history::contents_for_scan(relation, snapshot, point);
  std::erase_if(leaf.contents.others, [&](const Piece& piece) {
    if (piece.file() == nullptr) add_pack(piece, relation->rd_att, encoder);
    return piece.file() == nullptr;
  });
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
  if (rows_->memory() <= most_batch_bytes()) return;
  close_batch();
  hand_over_batch();
}

void TableSource::close_batch() {
  if (!rows_) return;
  hand_over_batch();
  for (size_t i = 0; i < columns_.size(); ++i) row_stats_[i].merge(measure(*rows_, i));
  closed_ = std::move(rows_);
}

void TableSource::hand_over_batch() {
  if (!closed_) return;
  if (!spool_) spool_.emplace(pg::engine_database(), pg::sleep_until_readable);
  spool_->add(std::move(closed_));
}

size_t TableSource::place_of(int column) const {
  const auto found = std::ranges::find(columns_, column, [](auto& each) { return each.field.id; });
  if (found == columns_.end()) translate::refuse("a column that the plan did not foresee");
  return found->index;
}

ColumnStats TableSource::stats(int column) {
  close_batch();
  const size_t place = place_of(column);
  ColumnStats merged = row_stats_[place];
  for (const Leaf& leaf : leaves_) {
    merged.merge(leaf.contents.file_stats(leaf.descriptor, leaf.fields[place].id));
  }
  return merged;
}

std::vector<Piece> TableSource::matching(const Leaf& leaf, const Condition& pruning) const {
  return leaf.to_read().pieces(
      {pruning, leaf.descriptor, [&](int column) { return number_in(leaf, column); }});
}

std::vector<ColumnStats> TableSource::stats_by_file(int column, const Condition& pruning) const {
  std::vector<ColumnStats> stats;
  for (const Leaf& leaf : leaves_) {
    for (const Piece& piece : matching(leaf, pruning))
      stats.push_back(stats_in_file(*piece.file(), leaf.descriptor, number_in(leaf, column)));
  }
  return stats;
}

Summary TableSource::take_summary(const std::map<int, bool>& needs_bounds) {
  Summary summary;
  summarized_files_ = 0;  // a query that tries its first files asks for each try
  for (Leaf& leaf : leaves_) {
    // An outside file's footer is trusted only to prune.
    const auto take = [&](int64_t rows, bool is_whole_and_own, const auto& stats_of) {
      const auto is_known = [&](const std::pair<int, bool>& need) {
        return is_whole_and_own &&
               is_exact(stats_of(number_in(leaf, need.first)), type_of(need.first), need.second);
      };
      if (!std::ranges::all_of(needs_bounds, is_known)) return false;
      summary.rows += rows;
      for (const int column : needs_bounds | std::views::keys)
        summary.columns[column].merge(stats_of(number_in(leaf, column)));
      return true;
    };
    const FileSet& all = *leaf.contents.committed;
    const IdSet& hidden = *leaf.contents.hidden;
    const int64_t hidden_rows = hidden.empty() ? 0 : hidden.among(all.ids()).size();
    FileSet::Files left;
    if (!take(all.rows() - hidden_rows, hidden_rows == 0 && !all.has_outside_files(),
              [&](int number) { return all.stats(leaf.descriptor, number); })) {
      for (const auto& file : all.files()) {
        if (!take(file->rows(), hidden.count_in(file->ids) == 0 && !file->outside_schema,
                  [&](int number) { return stats_in_file(*file, leaf.descriptor, number); }))
          left.push_back(file);
      }
    }
    summarized_files_ += std::ssize(all.files()) - std::ssize(left);
    leaf.unsummarized = leaf.contents;
    leaf.unsummarized->committed = std::make_shared<const FileSet>(std::move(left));
  }
  return summary;
}

void TableSource::check_files() const {
  for (const Group& group : groups_) {
    for (const Piece* piece : group.pieces)
      check_file_to_read(*piece->file(), group.bundle != nullptr);
  }
}

void TableSource::add_to_groups(const Leaf& leaf, bool may_use_cache) {
  cache::Lookup cache(leaf.table);
  for (const Piece& piece : leaf.chosen) {
    const DataFile& file = *piece.file();
    for (const Field& field : leaf.fields)
      require_regular(stats_in_file(file, leaf.descriptor, field.id));
    const auto bundle = may_use_cache ? cache.find(file, leaf.fields) : nullptr;
    const auto is_stored = [&](const Field& field) { return file.columns.contains(field.id); };
    // Files of different leaves are read together too, unless a leaf's own default is involved.
    const auto fits = [&](const Group& group) {
      return group.leaf->fields == leaf.fields &&
             FileRead::read_alike(*group.pieces[0]->file(), file, leaf.fields) &&
             (group.leaf == &leaf || std::ranges::all_of(leaf.fields, is_stored));
    };
    const auto last = std::ranges::find_last(groups_, bundle, &Group::bundle).begin();
    Group& group =
        last != groups_.end() && fits(*last) ? *last : groups_.emplace_back(&leaf, bundle);
    group.pieces.push_back(&piece);
  }
  cache.note_misses();
}

FileCounts TableSource::choose(const Condition& pruning, bool may_use_cache) {
  close_batch();
  std::ranges::for_each(row_stats_, require_regular);
  reads_.clear();
  groups_.clear();
  FileCounts counts{.summarized = summarized_files_};
  for (Leaf& leaf : leaves_) {
    leaf.chosen = matching(leaf, pruning);
    const int64_t read = std::ssize(leaf.chosen);
    counts += {.read = read, .pruned = leaf.to_read().file_count() - read};
    add_to_groups(leaf, may_use_cache);
  }
  for (const Group& group : groups_) counts.cached += group.bundle ? std::ssize(group.pieces) : 0;
  return counts;
}

std::optional<RowsAtHand> TableSource::rows_at_hand(size_t most_files) const {
  if (spool_) return std::nullopt;
  RowsAtHand rows{.batch = closed_};
  for (const auto& [leaf, bundle, pieces] : groups_) {
    const auto is_stored = [&](const Field& field) {
      return pieces[0]->file()->columns.contains(field.id);  // and so in all of the group
    };
    if (!bundle || rows.files.size() + pieces.size() > most_files ||
        !std::ranges::all_of(leaf->fields, is_stored))
      return std::nullopt;
    for (const Piece* piece : pieces) rows.files.push_back({piece, bundle, leaf->fields});
  }
  return rows;
}

std::string TableSource::sql() {
  hand_over_batch();
  std::vector<std::string> parts;
  for (const auto& [leaf, bundle, pieces] : groups_)
    parts.push_back(reads_.emplace_back(pieces, leaf->descriptor, leaf->fields, bundle).sql());
  if (spool_) parts.append_range(spool_->tables());

  const auto name = [](const Attribute& column) { return column.field.name; };
  const auto null = [](const Attribute& column) {
    return fmt("{} AS {}", sqlgen::literal(column.field.type, std::nullopt), column.field.name);
  };
  const auto select = [&](const std::string& part) {
    return fmt("SELECT {} FROM {}", columns_.empty() ? "true" : join(columns_, ", ", name), part);
  };
  if (parts.empty())
    return fmt("(SELECT {} WHERE false)", columns_.empty() ? "true" : join(columns_, ", ", null));
  return parts.size() == 1 ? parts.front() : fmt("({})", join(parts, " UNION ALL ", select));
}

}  // namespace tarn::pushdown
