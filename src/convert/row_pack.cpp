#include "convert/row_pack.h"

extern "C" {
#include <access/heaptoast.h>
}

#include "base/bytes.h"
#include "pg/guard.h"

namespace tarn {
namespace {

constexpr char kFormat = 1;

[[noreturn]] void fail_damaged() {
  throw Error(sqlstate::kDataCorrupted, "an inlined batch of a lake table is damaged");
}

}  // namespace

RowPack::RowPack(std::string_view serialized) : memory_(serialized.size()) {
  if (!serialized.starts_with(kFormat)) fail_damaged();
  for (serialized.remove_prefix(1); !serialized.empty();) {
    if (serialized.size() < sizeof(uint32_t)) fail_damaged();
    const auto length = load<uint32_t>(&serialized.front());
    serialized.remove_prefix(sizeof length);
    if (length < SizeofHeapTupleHeader || length > serialized.size()) fail_damaged();
    tuples_.emplace_back(serialized.substr(0, length));
    serialized.remove_prefix(length);
  }
}

std::string RowPack::serialize() const {
  std::string bytes(1, kFormat);
  for (const std::string& tuple : tuples_) {
    bytes += bytes_of(static_cast<uint32_t>(tuple.size()));
    bytes += tuple;
  }
  return bytes;
}

void RowPack::append(TupleTableSlot* slot) {
  HeapTuple tuple = pg::call([&] {
    slot_getallattrs(slot);
    HeapTuple formed =
        heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    if (!HeapTupleHasExternal(formed)) return formed;
    // A TOAST pointer dies with the table that it points into.
    HeapTuple flat = toast_flatten_tuple(formed, slot->tts_tupleDescriptor);
    heap_freetuple(formed);
    return flat;
  });
  tuples_.emplace_back(reinterpret_cast<const char*>(tuple->t_data), tuple->t_len);
  memory_ += tuple->t_len;
  pg::call(heap_freetuple, tuple);
}

void RowPack::truncate(int64_t kept_rows) {
  for (; rows() > kept_rows; tuples_.pop_back()) memory_ -= tuples_.back().size();
}

void RowPack::deform(int64_t row, TupleDesc descriptor, Datum* values, bool* nulls) const {
  if (row >= rows()) fail_damaged();
  const std::string& bytes = tuples_[row];
  HeapTupleData tuple{.t_len = static_cast<uint32>(bytes.size()),
                      .t_data = reinterpret_cast<HeapTupleHeader>(const_cast<char*>(bytes.data()))};
  pg::call(heap_deform_tuple, &tuple, descriptor, values, nulls);
}

}  // namespace tarn
