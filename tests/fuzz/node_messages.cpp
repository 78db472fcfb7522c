// What a compute node and its catalog server exchange. Any role can send a list of files.
#include "harness.h"
#include "node/description.h"
#include "node/wire.h"

namespace tarn::fuzz {
namespace {

using Files = std::vector<DataFile>;

void check_node_files(std::string_view input) {
  const auto files = attempt([&] { return node::decode<Files>(input); });
  if (!files) return;
  const std::string bytes = node::encode(*files);
  require(node::encode(node::decode<Files>(bytes)) == bytes);
  for (const DataFile& file : *files) {
    require(file.ids.position_of(file.ids.at(file.rows() - 1)) == file.rows() - 1);
    if (!file.outside_schema) continue;
    for (const auto& [id, column] : file.columns)
      require(column.outside && column.outside->position < file.outside_schema->columns);
  }
}

Seeds node_file_seeds() {
  DataFile own{.path = "/a.parquet", .ids = RowIds({0, 5}), .partition = {"x", std::nullopt}};
  own.ids.append({9, 2});
  own.columns[1] = {{Kind::Date}, {.rows = 7, .min = Int128{1}, .max = Int128{9}}};
  own.columns[2] = {{Kind::NumericText}, {.rows = 7, .digits = Digits{3, 0, 2}}};
  DataFile outside = own;
  outside.outside_schema = {77, 2};
  for (auto& [id, column] : outside.columns) column.outside = {id - 1};
  return {node::encode(Files{own}), node::encode(Files{outside})};
}

void check_node_description(std::string_view input) {
  const auto table = attempt([&] { return node::decode<node::Description>(input); });
  if (!table) return;
  const std::string bytes = node::encode(*table);
  require(bytes.size() == input.size());
  require(node::decode<node::Description>(bytes).columns == table->columns);
}

Seeds node_description_seeds() {
  const node::ColumnDescription column{"a", TEXTOID, -1, {"pg_catalog", "C"}, "{x}"};
  return {node::encode(node::Description{"id", "main", "t", {column, {}}, {1}, {1, 2}})};
}

const Registration kNodeMessages{
    {"node_files", check_node_files, node_file_seeds},
    {"node_description", check_node_description, node_description_seeds},
};

}  // namespace
}  // namespace tarn::fuzz
