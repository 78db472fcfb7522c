#include "pushdown/query_result.h"

#include "convert/numeric.h"

namespace tarn::pushdown {
namespace {

// Runs under pg::call.
Datum decode_output(const translate::Output& output, const auto& column_at, size_t row) {
  if (!output.scale_column) return output.codec.decode(column_at(output.column), row);
  const Type type = output.codec.type;
  const int scale =
      std::clamp(load<int32_t>(column_at(*output.scale_column).data(), row), 0, type.scale);
  const Int128 stored = load_integer(column_at(output.column).data(), row, type.width());
  return decimal_to_numeric({stored / kPowersOfTen[type.scale - scale], scale});
}

// The same.
void store_outputs(std::span<const translate::Output> outputs, auto column_at, size_t row,
                   TupleTableSlot* slot) {
  ExecClearTuple(slot);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool is_null = column_at(outputs[i].column).is_null(row);
    slot->tts_values[i] = is_null ? 0 : decode_output(outputs[i], column_at, row);
    slot->tts_isnull[i] = is_null;
  }
  ExecStoreVirtualTuple(slot);
}

}  // namespace

bool QueryResult::read(TupleTableSlot* slot, const pg::Arena& memory) {
  if (stream_ && row_ == chunk_.rows()) {
    pg::check_for_interrupts();
    std::optional<engine::Chunk> chunk = stream_->next();
    if (!chunk) return false;
    chunk_ = std::move(*chunk);
    row_ = 0;
  }
  if (!stream_ && row_ == answer_.rows) return false;
  const auto in_row_memory = memory.reuse();
  pg::call([&] {
    if (stream_) {
      store_outputs(outputs_, [this](int i) -> auto& { return chunk_[i]; }, row_, slot);
    } else {
      store_outputs(outputs_, [this](int i) -> auto& { return *answer_.columns[i]; }, row_, slot);
    }
  });
  ++row_;
  return true;
}

}  // namespace tarn::pushdown
