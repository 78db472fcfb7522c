#include "table/partition_sort.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <utils/typcache.h>
}

#include "convert/codec.h"
#include "storage/uri.h"

namespace tarn {
namespace {

// A key is, for each column, one of these marks, its text, and a zero byte.
constexpr char kNull = '0';
constexpr char kValue = '1';

PartitionValues parse_key(std::string_view key) {
  PartitionValues values;
  for (const auto range : std::views::split(key.substr(0, key.size() - 1), '\0')) {
    const std::string_view part(range);
    values.push_back(part[0] == kNull ? std::nullopt : std::optional<std::string>(part.substr(1)));
  }
  return values;
}

TupleDesc extend(TupleDesc descriptor) {
  const int columns = descriptor->natts;
  TupleDesc extended = CreateTemplateTupleDesc(columns + 2);
  for (int number = 1; number <= columns; ++number) {
    TupleDescCopyEntry(extended, number, descriptor, number);
  }
  TupleDescInitEntry(extended, columns + 1, "key", BYTEAOID, -1, 0);
  TupleDescInitEntry(extended, columns + 2, "id", INT8OID, -1, 0);
  return extended;
}

Oid less_than(const FormData_pg_attribute& column) {
  return pg::call(lookup_type_cache, column.atttypid, TYPECACHE_LT_OPR)->lt_opr;
}

// A column whose type has been changed to one without an order is passed over.
Tuplesortstate* begin_sort(TupleDesc descriptor, std::span<const int> numbers) {
  std::vector<AttrNumber> columns;
  std::vector<Oid> operators;
  std::vector<Oid> collations;
  for (const int number : numbers) {
    const FormData_pg_attribute& column = *TupleDescAttr(descriptor, number - 1);
    if (less_than(column) == InvalidOid) continue;
    columns.push_back(static_cast<AttrNumber>(number));
    operators.push_back(less_than(column));
    collations.push_back(column.attcollation != InvalidOid ? C_COLLATION_OID : InvalidOid);
  }
  const auto nulls_first = std::make_unique<bool[]>(columns.size());
  return pg::call(tuplesort_begin_heap, descriptor, static_cast<int>(columns.size()),
                  columns.data(), operators.data(), collations.data(), nulls_first.get(),
                  maintenance_work_mem, nullptr, TUPLESORT_NONE);
}

}  // namespace

void require_sortable(const FormData_pg_attribute& column) {
  if (column.attgenerated == ATTRIBUTE_GENERATED_VIRTUAL) {
    throw Error(sqlstate::kFeatureNotSupported,
                fmt("cannot sort by virtual generated column \"{}\"", NameStr(column.attname)),
                "Its values are not in the files.", "Make it STORED.");
  }
  if (less_than(column) != InvalidOid) return;
  throw Error(sqlstate::kUndefinedFunction,
              fmt("cannot sort by column \"{}\"", NameStr(column.attname)),
              fmt("Type {} has no order.", pg::call(format_type_be, column.atttypid)),
              "Leave the column out of the sort key.");
}

PartitionSort::PartitionSort(TupleDesc descriptor, std::vector<int> keys, std::vector<int> sort_key)
    : columns_(descriptor->natts),
      keys_(std::move(keys)),
      sort_key_(std::move(sort_key)),
      printers_(keys_.size()),
      extended_(pg::call(extend, descriptor)),
      input_(extended_) {
  pg::call([&] {
    for (size_t i = 0; i < keys_.size(); ++i) {
      Oid output = InvalidOid;
      bool is_varlena = false;
      getTypeOutputInfo(TupleDescAttr(descriptor, keys_[i] - 1)->atttypid, &output, &is_varlena);
      fmgr_info(output, &printers_[i]);
    }
  });
  std::vector<int> order = sort_key_;
  if (!keys_.empty()) order.insert(order.begin(), columns_ + 1);
  order.push_back(columns_ + 2);
  sort_ = begin_sort(extended_, order);
}

PartitionSort::~PartitionSort() {
  pg::release([&] { tuplesort_end(sort_); });
}

bool PartitionSort::uses(int column) const {
  return std::ranges::contains(keys_, column) || std::ranges::contains(sort_key_, column);
}

std::string PartitionSort::key_of(const TupleTableSlot* row) {
  std::string key;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const int index = keys_[i] - 1;
    key += row->tts_isnull[index] ? kNull : kValue;
    if (!row->tts_isnull[index] && printers_[i].fn_oid == F_BOOLOUT) {
      key += DatumGetBool(row->tts_values[index]) ? "true" : "false";
    } else if (!row->tts_isnull[index]) {
      key += pg::call(OutputFunctionCall, &printers_[i], row->tts_values[index]);
    }
    key += '\0';
  }
  return key;
}

void PartitionSort::add(RowId id, const TupleTableSlot* row) {
  const auto in_scratch = scratch_.reuse();
  const std::string key = key_of(row);
  pg::call([&] {
    CHECK_FOR_INTERRUPTS();
    ExecClearTuple(input_.get());
    Datum* more = std::copy_n(row->tts_values, columns_, input_->tts_values);
    more[0] = make_varlena(key);
    more[1] = Int64GetDatum(id);
    std::fill_n(std::copy_n(row->tts_isnull, columns_, input_->tts_isnull), 2, false);
    tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(input_.get()));
  });
}

void PartitionSort::drain(const std::function<void(PartitionValues)>& begin_partition,
                          const std::function<void(RowId, const TupleTableSlot*)>& take) {
  pg::call(tuplesort_performsort, sort_);
  TupleTableSlot* row = pg::call(MakeSingleTupleTableSlot, extended_, &TTSOpsMinimalTuple);
  std::string current;
  while (pg::call(tuplesort_gettupleslot, sort_, true, false, row, nullptr)) {
    pg::check_for_interrupts();
    pg::call(slot_getallattrs, row);
    if (const std::string_view key = payload_of(row->tts_values[columns_]); key != current) {
      current = key;
      begin_partition(parse_key(key));
    }
    take(DatumGetInt64(row->tts_values[columns_ + 1]), row);
  }
  pg::call(ExecDropSingleTupleTableSlot, row);
}

std::string hive_folders(TupleDesc descriptor, std::span<const int> keys,
                         const PartitionValues& values) {
  // File systems allow no more. The catalog has the whole value.
  constexpr size_t kLongestName = 255;
  std::string folders;
  for (size_t i = 0; i < keys.size(); ++i) {
    const char* column = NameStr(TupleDescAttr(descriptor, keys[i] - 1)->attname);
    const std::string name =
        fmt("{}={}", storage::percent_encode(column),
            values[i] ? storage::percent_encode(*values[i]) : "__HIVE_DEFAULT_PARTITION__");
    folders += name.substr(0, kLongestName) + '/';
  }
  return folders;
}

}  // namespace tarn
