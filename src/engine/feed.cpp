#include "engine/feed.h"

#include <atomic>
#include <vector>

#include "base/format.h"
#include "engine/loans.h"
#include "engine/vector_writer.h"

namespace tarn::engine {
namespace {

constexpr const char* kFeedFunction = "tarn_rows";

using SharedBatch = std::shared_ptr<const Batch>;

struct Cursor {
  std::vector<idx_t> projection;
  // Passes the cursor from thread to thread where TSan can see it, unlike the engine's task queue.
  std::atomic<size_t> next_block;
};

template <typename T>
void destroy(void* object) {
  delete static_cast<T*>(object);
}

// The engine calls these from C++, and turns what they throw into an error of the statement.
void bind(duckdb_bind_info info) {
  const Handle<duckdb_value, duckdb_destroy_value> id(duckdb_bind_get_parameter(info, 0));
  const SharedBatch batch = Loans<Batch>::find(duckdb_get_int64(id.get()));
  const auto add = [&](const std::string& name, Type type) {
    duckdb_bind_add_result_column(info, name.c_str(), logical_type(type).get());
  };
  add("nothing", {Kind::Boolean});
  for (const Field& column : batch->columns()) {
    add(fmt("c{}", column.id), column.type);
    add(fmt("e{}", column.id), {Kind::Blob});
  }
  duckdb_bind_set_cardinality(info, batch->rows(), true);
  duckdb_bind_set_bind_data(info, new SharedBatch(batch), destroy<SharedBatch>);
}

void start(duckdb_init_info info) {
  auto cursor = std::make_unique<Cursor>();
  for (idx_t i = 0; i < duckdb_init_get_column_count(info); ++i) {
    cursor->projection.push_back(duckdb_init_get_column_index(info, i));
  }
  cursor->next_block = 0;
  duckdb_init_set_max_threads(info, 1);  // keeps the rows in order
  duckdb_init_set_init_data(info, cursor.release(), destroy<Cursor>);
}

void scan(duckdb_function_info info, duckdb_data_chunk output) {
  const Batch& batch = **static_cast<SharedBatch*>(duckdb_function_get_bind_data(info));
  Cursor& cursor = *static_cast<Cursor*>(duckdb_function_get_init_data(info));
  const size_t next = cursor.next_block++;
  if (next >= batch.blocks().size()) return;
  const Block& block = batch.blocks()[next];
  for (size_t i = 0; i < cursor.projection.size(); ++i) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(output, i);
    const idx_t index = cursor.projection[i];
    const size_t column = (index - 1) / 2;
    if (column >= block.values.size()) {  // `nothing`, or no column at all
      write_vector(Column({Kind::Boolean}), block.rows, vector);
    } else {
      write_vector((index % 2 == 1 ? block.values : block.exact)[column], block.rows, vector);
    }
  }
  duckdb_data_chunk_set_size(output, block.rows);
}

}  // namespace

Feed::Feed(SharedBatch batch) : id_(Loans<Batch>::add(std::move(batch))) {}

Feed::~Feed() { Loans<Batch>::remove(id_); }

std::string Feed::sql() const { return fmt("{}({})", kFeedFunction, id_); }

void register_feed(duckdb_connection connection) {
  const Handle<duckdb_table_function, duckdb_destroy_table_function> function(
      duckdb_create_table_function());
  duckdb_table_function_set_name(function.get(), kFeedFunction);
  duckdb_table_function_add_parameter(function.get(), logical_type({Kind::Int64}).get());
  duckdb_table_function_set_bind(function.get(), bind);
  duckdb_table_function_set_init(function.get(), start);
  duckdb_table_function_set_function(function.get(), scan);
  duckdb_table_function_supports_projection_pushdown(function.get(), true);
  if (duckdb_vector_size() < kBlockRows ||
      duckdb_register_table_function(connection, function.get()) == DuckDBError) {
    throw EngineError(DUCKDB_ERROR_INVALID, "could not register the row feed");
  }
}

}  // namespace tarn::engine
