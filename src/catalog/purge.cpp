#include "catalog/purge.h"

namespace tarn::catalog {
namespace {

constexpr std::array kEndedRows{std::pair{"pga_data_file", "pga_data_file_ended"},
                                std::pair{"tarn_inlined_batch", "tarn_inlined_batch_ended"},
                                std::pair{"tarn_delete", "tarn_delete_ended"}};

Lookup history_of(int64_t table_id) { return {"tarn_history_pkey", {table_id}}; }

// Oldest first, for as long as `visit` returns true.
void visit_removable(const CatalogTable& table, const char* index, int64_t generation,
                     const PurgeLimit& limit, const std::function<bool(const Row&)>& visit) {
  table.scan({index, {generation}, limit.ended_by}, ForwardScanDirection,
             [&](const Row& row) { return limit.is_past_horizon(row.writer()) && visit(row); });
}

// One transaction ends a generation and all that is live in it.
std::optional<Row> removable_row(const CatalogTable& generations, const GenerationEntry& generation,
                                 const PurgeLimit& limit) {
  if (generation.span.end > limit.ended_by) return std::nullopt;
  const auto row = generations.last({"tarn_generation_pkey", {generation.id}});
  return row && limit.is_past_horizon(row->writer()) ? row : std::nullopt;
}

bool has_ended_rows(int64_t generation) {
  return std::ranges::any_of(kEndedRows, [&](const auto& each) {
    return CatalogTable(each.first).last({each.second, {generation}}).has_value();
  });
}

void forget_file(int64_t id) {
  for (const std::string table :
       {"pga_files_scheduled_for_deletion", "pga_file_column_statistics", "pga_partition_value"}) {
    CatalogTable(table.c_str()).remove_all({(table + "_pkey").c_str(), {id}});
  }
}

void raise_oldest_snapshot(int64_t table_id, int64_t snapshot) {
  CatalogTable history("tarn_history");
  const auto row = history.last(history_of(table_id));
  if (!row) {
    history.insert({{"table_id", table_id}, {"oldest_snapshot", snapshot}});
  } else if (row->number("oldest_snapshot") < snapshot) {
    history.update(*row, {{"oldest_snapshot", snapshot}});
  }
}

}  // namespace

int64_t oldest_snapshot(int64_t table_id) {
  const CatalogTable history("tarn_history");
  const auto row = history.last(history_of(table_id));
  return row ? row->number("oldest_snapshot") : 0;
}

bool can_purge(const GenerationEntry& generation, const PurgeLimit& limit) {
  bool found = removable_row(CatalogTable("tarn_generation"), generation, limit).has_value();
  for (const auto& [name, index] : kEndedRows) {
    visit_removable(CatalogTable(name), index, generation.id, limit, [&](const Row& /*row*/) {
      found = true;
      return false;
    });
  }
  return found;
}

std::vector<std::string> purge(const GenerationEntry& generation, const PurgeLimit& limit) {
  std::vector<std::string> paths;
  int64_t newest_end = 0;
  for (const auto& [name, index] : kEndedRows) {
    CatalogTable table(name);
    // The scan does not come back to a row, so this is safe.
    visit_removable(table, index, generation.id, limit, [&](const Row& row) {
      newest_end = std::max(newest_end, row.number("end_snapshot"));
      if (name == kEndedRows[0].first) {
        paths.push_back(row.text("path"));
        forget_file(row.number("data_file_id"));
      }
      table.remove(row);
      return true;
    });
  }
  CatalogTable generations("tarn_generation");
  if (const auto row = removable_row(generations, generation, limit);
      row && !has_ended_rows(generation.id)) {
    newest_end = generation.span.end;
    generations.remove(*row);
  }
  raise_oldest_snapshot(generation.table_id, newest_end);
  return paths;
}

}  // namespace tarn::catalog
