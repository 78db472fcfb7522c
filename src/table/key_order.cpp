#include "table/key_order.h"

#include "table/generation.h"
#include "table/partition_sort.h"
#include "table/table_scan.h"

namespace tarn {
namespace {

constexpr size_t kMostRunsInAFile = 4096;

enum class Columns : uint8_t { Keys, All };

void fill(PartitionSort& sort, Relation relation, std::vector<Piece> pieces, Columns columns,
          const std::function<void()>& tick = {}) {
  Attributes wanted = attributes_of(relation->rd_att);
  if (columns == Columns::Keys) {
    std::erase_if(wanted, [&](const Attribute& column) { return !sort.uses(column.field.id); });
  }
  const pg::VirtualSlot row(relation->rd_att);
  for (TableScan scan(owner_of(relation), std::move(pieces), std::move(wanted));
       scan.advance(true);) {
    scan.read(row.get());
    sort.add(scan.id(), row.get());
    if (tick) tick();
  }
}

PartitionSort sort_for(Relation relation) {
  const catalog::Placement placement = catalog::placement_of(owner_of(relation));
  return {relation->rd_att, placement.partition_keys, placement.sort_key};
}

}  // namespace

void scan_in_key_order(Relation relation, std::vector<Piece> pieces,
                       const std::function<void(const TupleTableSlot*)>& visit) {
  PartitionSort sort = sort_for(relation);
  fill(sort, relation, std::move(pieces), Columns::All);
  sort.drain([](const PartitionValues&) {}, [&](RowId, const TupleTableSlot* row) { visit(row); });
}

bool is_in_key_order(Relation relation, std::vector<Piece> pieces) {
  PartitionSort sort = sort_for(relation);
  fill(sort, relation, std::move(pieces), Columns::Keys);
  bool rises = true;
  RowId last = -1;
  sort.drain([](const PartitionValues&) {},
             [&](RowId id, const TupleTableSlot*) { rises &= std::exchange(last, id) < id; });
  return rises;
}

KeyRanges split_by_key(Relation relation, std::vector<Piece> pieces, int64_t rows_per_file,
                       const std::function<void()>& tick) {
  PartitionSort sort = sort_for(relation);
  fill(sort, relation, std::move(pieces), Columns::Keys, tick);
  KeyRanges ranges;
  IdSet open;
  int64_t rows = 0;
  const auto end_file = [&] {
    if (std::exchange(rows, 0) == 0) return;
    RowIds ids = std::exchange(open, {}).as_runs();
    if (ids.runs().size() > kMostRunsInAFile) {
      ranges = {.scattered = std::move(ids)};
    } else {
      ranges.files.push_back(std::move(ids));
    }
  };
  sort.drain([&](const PartitionValues&) { end_file(); },
             [&](RowId id, const TupleTableSlot*) {
               tick();
               if (ranges.scattered) return;
               open.add(id);
               if (++rows == rows_per_file) end_file();
             });
  end_file();
  return ranges;
}

}  // namespace tarn
