// What a bundle tells of one column in each block of a file. See README.md.
#pragma once

#include "cache/block.h"
#include "engine/column_reader.h"
#include "model/stats_tree.h"

namespace tarn::cache {

// Fills the table `zones` of a new bundle from its table `rows`.
[[nodiscard]] std::string zones_statement(const std::string& catalog,
                                          const std::map<int, Type>& columns);

class Zones {
 public:
  // By field id. Those of the fields that have none are left out.
  [[nodiscard]] static std::map<int, std::shared_ptr<const Zones>> of(engine::ColumnReader& reader,
                                                                      const OpenBundle& bundle,
                                                                      const DataFile& file,
                                                                      const std::set<int>& fields);

  // The columns are those of the table `zones` for one field.
  Zones(int64_t rows, std::span<Column> columns);

  [[nodiscard]] ColumnStats stats(size_t block) const;
  [[nodiscard]] int64_t string_bytes(size_t block) const;
  [[nodiscard]] const StatsTree& tree() const { return tree_; }

 private:
  int64_t rows_;
  Column counts_;
  Column lows_;
  Column highs_;
  Column string_bytes_;
  StatsTree tree_;
};

}  // namespace tarn::cache
