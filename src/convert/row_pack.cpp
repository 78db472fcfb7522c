#include "convert/row_pack.h"

#include "convert/numeric.h"
#include "model/packed_rows.h"
#include "pg/guard.h"

namespace tarn {
namespace {

char width_of(TupleDesc descriptor, int index) {
  const CompactAttribute* column = TupleDescCompactAttr(descriptor, index);
  return static_cast<char>(column->attbyval && column->attlen > 1 ? column->attlen : 0);
}

// Runs under pg::call. A TOAST pointer dies with the table that it points into, and a compressed
// value would hide from the write buffer how much memory its column needs.
HeapTuple form_plain_tuple(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  TupleDesc descriptor = slot->tts_tupleDescriptor;
  Datum* values = slot->tts_values;  // a copy, from the first value that is toasted
  for (int i = 0; i < descriptor->natts; ++i) {
    if (slot->tts_isnull[i] || TupleDescCompactAttr(descriptor, i)->attlen != -1) continue;
    const Pointer value = DatumGetPointer(values[i]);
    if (!VARATT_IS_EXTERNAL(value) && !VARATT_IS_COMPRESSED(value)) continue;
    if (values == slot->tts_values) {
      values = palloc_array(Datum, descriptor->natts);
      std::copy_n(slot->tts_values, descriptor->natts, values);
    }
    values[i] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[i]));
  }
  HeapTuple formed = heap_form_tuple(descriptor, values, slot->tts_isnull);
  if (values == slot->tts_values) return formed;
  for (int i = 0; i < descriptor->natts; ++i) {
    if (values[i] != slot->tts_values[i]) pfree(DatumGetPointer(values[i]));
  }
  pfree(values);
  return formed;
}

}  // namespace

RowPack::RowPack(std::string_view serialized) : memory_(serialized.size()) {
  const PackedRows packed = PackedRows::parse(serialized);
  widths_ = packed.widths;
  for (const std::string_view tuple : packed.tuples) {
    if (tuple.size() < SizeofHeapTupleHeader) fail_damaged_batch();
    tuples_.emplace_back(tuple);
  }
}

std::string RowPack::serialize(Run rows) const {
  return PackedRows{widths_, {tuples_.begin() + rows.first, tuples_.begin() + rows.end()}}
      .serialize();
}

void RowPack::append(TupleTableSlot* slot) {
  for (int i = static_cast<int>(widths_.size()); i < slot->tts_tupleDescriptor->natts; ++i) {
    widths_ += width_of(slot->tts_tupleDescriptor, i);
  }
  HeapTuple tuple = pg::call(form_plain_tuple, slot);
  tuples_.emplace_back(reinterpret_cast<const char*>(tuple->t_data), tuple->t_len);
  memory_ += tuple->t_len;
  pg::call(heap_freetuple, tuple);
}

void RowPack::truncate(int64_t kept_rows) {
  for (; rows() > kept_rows; tuples_.pop_back()) memory_ -= tuples_.back().size();
}

void RowPack::deform(int64_t row, TupleDesc descriptor, Datum* values, bool* nulls) const {
  if (row >= rows()) fail_damaged_batch();
  const std::string& bytes = tuples_[row];
  HeapTupleData tuple{.t_len = static_cast<uint32>(bytes.size()),
                      .t_data = reinterpret_cast<HeapTupleHeader>(const_cast<char*>(bytes.data()))};
  for (int i = 0; i < std::min<int>(widths_.size(), descriptor->natts); ++i) {
    if (widths_[i] == width_of(descriptor, i)) continue;
    deform_widened(&tuple, descriptor, values, nulls);
    return;
  }
  pg::call(heap_deform_tuple, &tuple, descriptor, values, nulls);
}

// The Datum of an integer is the same at every width.
void RowPack::deform_widened(HeapTuple tuple, TupleDesc descriptor, Datum* values,
                             bool* nulls) const {
  const int stored = std::min<int>(widths_.size(), descriptor->natts);
  pg::call([&] {
    TupleDesc narrow = CreateTupleDescTruncatedCopy(descriptor, stored);
    for (int i = 0; i < stored; ++i) {
      if (widths_[i] == 0) continue;
      TupleDescAttr(narrow, i)->attlen = static_cast<unsigned char>(widths_[i]);
      TupleDescAttr(narrow, i)->attbyval = true;
      TupleDescAttr(narrow, i)->attalign =
          std::array{TYPALIGN_SHORT, TYPALIGN_INT, TYPALIGN_DOUBLE}[widths_[i] / 4];
      populate_compact_attribute(narrow, i);
    }
    heap_deform_tuple(tuple, narrow, values, nulls);
    FreeTupleDesc(narrow);
    for (int i = 0; i < descriptor->natts; ++i) {
      const FormData_pg_attribute* column = TupleDescAttr(descriptor, i);
      if (i >= stored) {
        values[i] = getmissingattr(descriptor, i + 1, &nulls[i]);
      } else if (widths_[i] != 0 && widths_[i] != column->attlen && !column->attisdropped &&
                 !nulls[i]) {
        const Oid type = getBaseType(column->atttypid);
        if (type == FLOAT8OID) values[i] = Float8GetDatum(DatumGetFloat4(values[i]));
        if (type == NUMERICOID) values[i] = decimal_to_numeric({DatumGetInt64(values[i])});
      }
    }
  });
}

}  // namespace tarn
