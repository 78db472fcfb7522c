// Brings together the rows that have the same values of a table's Hive keys, and sorts them by its
// sort key.
#pragma once

#include "model/data_file.h"
#include "pg/memory.h"
#include "pg/relation.h"
#include "pg/scopes.h"

extern "C" {
#include <utils/tuplesort.h>
}

namespace tarn {

// Hive values are compared by their text, so every type can be one. In the sort key text is in byte
// order, which is that of the files' bounds. It spills past maintenance_work_mem.
class PartitionSort {
 public:
  PartitionSort(TupleDesc descriptor, std::vector<int> keys, std::vector<int> sort_key = {});
  ~PartitionSort();
  PartitionSort(const PartitionSort&) = delete;
  PartitionSort& operator=(const PartitionSort&) = delete;

  // Whether the order depends on a column.
  [[nodiscard]] bool uses(int column) const;

  void add(RowId id, const TupleTableSlot* row);

  // Each partition, and then its rows by the sort key and by id.
  void drain(const std::function<void(PartitionValues)>& begin_partition,
             const std::function<void(RowId, const TupleTableSlot*)>& take);

 private:
  [[nodiscard]] std::string key_of(const TupleTableSlot* row);

  pg::NeutralSettings same_text_for_everybody_;
  int columns_;
  std::vector<int> keys_;
  std::vector<int> sort_key_;
  std::vector<FmgrInfo> printers_;
  TupleDesc extended_;  // with the key and the id
  pg::VirtualSlot input_;
  Tuplesortstate* sort_ = nullptr;
  pg::Arena scratch_;
};

// Throws unless the column can be in a sort key.
void require_sortable(const FormData_pg_attribute& column);

// Such as "year=2024/month=1/".
[[nodiscard]] std::string hive_folders(TupleDesc descriptor, std::span<const int> keys,
                                       const PartitionValues& values);

}  // namespace tarn
