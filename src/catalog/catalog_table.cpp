#include "catalog/catalog_table.h"

extern "C" {
#include <commands/extension.h>
}

#include "base/newer_format.h"
#include "convert/codec.h"
#include "pg/memory.h"

namespace tarn::catalog {
namespace {

constexpr const char* kSchema = "axe_catalog";

Oid find_relation(Oid schema, const char* name) {
  const Oid oid = pg::call(get_relname_relid, name, schema);
  if (oid != InvalidOid) return oid;
  throw Error(sqlstate::kDataCorrupted, fmt("Tarn's relation {} is missing", name));
}

Oid find_relation(const char* schema, const char* name) {
  return find_relation(pg::call(get_namespace_oid, schema, true), name);
}

// Everything that reads, writes or removes a table's rows or files comes by the catalog.
Oid find_in_known_format(const char* name) {
  constexpr int64_t kKnownFormat = 1;
  static bool is_checked = false;
  if (!is_checked && !creating_extension) {
    const int64_t format =
        CatalogTable(kSchema, "tarn_format").one({"tarn_format_pkey"}).number("version");
    if (format > kKnownFormat) fail_newer_format("this database's lake", format, kKnownFormat);
    is_checked = true;
  }
  return find_relation(kSchema, name);
}

Oid equality_of(Oid type) {
  if (type == INT8OID) return F_INT8EQ;
  if (type == INT4OID) return F_INT4EQ;
  if (type == UUIDOID) return F_UUID_EQ;
  return type == OIDOID ? F_OIDEQ : F_TEXTEQ;
}

int column_index(TupleDesc descriptor, const char* name) {
  for (int i = 0; i < descriptor->natts; ++i) {
    if (strcmp(NameStr(TupleDescAttr(descriptor, i)->attname), name) == 0) return i;
  }
  throw Error(sqlstate::kDataCorrupted, fmt("catalog column \"{}\" is missing", name));
}

Datum to_datum(const Cell::Value& value, Oid type) {
  if (const auto* number = std::get_if<int64_t>(&value)) return Int64GetDatum(*number);
  const auto& text = std::get<std::string>(value);
  return pg::call([&] {
    if (type == VARCHAROID || type == BYTEAOID) return make_varlena(text);
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &input, &parameter);
    return OidInputFunctionCall(input, const_cast<char*>(text.c_str()), parameter, -1);
  });
}

// A command cannot change its own rows. Runs under pg::call.
void pass_own_command(const Row& row) {
  if (TransactionIdIsCurrentTransactionId(row.writer())) CommandCounterIncrement();
}

class IndexScan {
 public:
  IndexScan(Relation table, const Lookup& lookup, Snapshot snapshot)
      : index_(find_relation(RelationGetNamespace(table), lookup.index), AccessShareLock) {
    std::vector<ScanKeyData> keys(lookup.keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      const Oid type = index_->rd_opcintype[i];
      pg::call(ScanKeyEntryInitialize, &keys[i], 0, static_cast<AttrNumber>(i + 1),
               BTEqualStrategyNumber, InvalidOid, index_->rd_indcollation[i], equality_of(type),
               to_datum(lookup.keys[i], type == UUIDOID ? type : VARCHAROID));
    }
    const auto next_column = static_cast<AttrNumber>(keys.size() + 1);
    const auto limit = [&](std::optional<int64_t> bound, StrategyNumber strategy, Oid test) {
      if (bound)
        pg::call(ScanKeyInit, &keys.emplace_back(), next_column, strategy, test,
                 Int64GetDatum(*bound));
    };
    limit(lookup.at_most, BTLessEqualStrategyNumber, F_INT8LE);
    limit(lookup.at_least, BTGreaterEqualStrategyNumber, F_INT8GE);
    pg::call([&] {
      const int count = static_cast<int>(keys.size());
      slot_ = table_slot_create(table, nullptr);
      scan_ = index_beginscan(table, index_.get(), snapshot, nullptr, count, 0);
      index_rescan(scan_, keys.data(), count, nullptr, 0);
    });
  }
  ~IndexScan() {
    pg::release([&] {
      index_endscan(scan_);
      ExecDropSingleTupleTableSlot(slot_);
    });
  }
  IndexScan(const IndexScan&) = delete;
  IndexScan& operator=(const IndexScan&) = delete;

  HeapTuple next(ScanDirection direction) {
    return pg::call([&]() -> HeapTuple {
      CHECK_FOR_INTERRUPTS();
      if (!index_getnext_slot(scan_, direction, slot_)) return nullptr;
      return ExecFetchSlotHeapTuple(slot_, false, nullptr);
    });
  }

 private:
  pg::OpenRelation index_;
  TupleTableSlot* slot_ = nullptr;
  IndexScanDesc scan_ = nullptr;
};

}  // namespace

bool is_installed() { return pg::lake_access_method() != InvalidOid; }

std::optional<Datum> Row::datum(const char* column) const {
  const int number = column_index(descriptor_, column) + 1;
  bool is_null = false;
  const Datum value = pg::call(heap_getattr, tuple_, number, descriptor_, &is_null);
  return is_null ? std::nullopt : std::optional(value);
}

Datum Row::required(const char* column) const {
  if (const auto value = datum(column)) return *value;
  throw Error(sqlstate::kDataCorrupted, fmt("catalog column \"{}\" is NULL", column));
}

int64_t Row::number(const char* column) const { return DatumGetInt64(required(column)); }
bool Row::flag(const char* column) const { return DatumGetBool(datum(column).value_or(0)); }
std::string Row::text(const char* column) const {
  return std::string(payload_of(required(column)));
}

std::optional<std::string> Row::optional_text(const char* column) const {
  return datum(column).transform([](Datum value) { return std::string(payload_of(value)); });
}

std::span<const int64_t> Row::numbers(const char* column) const {
  const Datum value = required(column);
  ArrayType* array = pg::call([&] { return DatumGetArrayTypeP(value); });
  if (ARR_NDIM(array) != 1 || ARR_HASNULL(array)) return {};
  return {reinterpret_cast<const int64_t*>(ARR_DATA_PTR(array)),
          static_cast<size_t>(ARR_DIMS(array)[0])};
}

bool Row::has(const Cells& cells) const {
  return std::ranges::all_of(cells, [&](const Cell& cell) {
    const auto value = datum(cell.column);
    if (!value) return std::holds_alternative<std::nullopt_t>(cell.value);
    if (const auto* number = std::get_if<int64_t>(&cell.value)) {
      return DatumGetInt64(*value) == *number;
    }
    const auto* text = std::get_if<std::string>(&cell.value);
    return text != nullptr && payload_of(*value) == *text;
  });
}

CatalogTable::CatalogTable(const char* name, Snapshot snapshot)
    : relation_(find_in_known_format(name), AccessShareLock), snapshot_(snapshot) {}

CatalogTable::CatalogTable(const char* schema, const char* name)
    : relation_(find_relation(schema, name), AccessShareLock), snapshot_(SnapshotSelf) {}

CatalogTable::~CatalogTable() {
  if (executor_ == nullptr) return;
  pg::release([&] {
    ExecCloseIndices(target_);
    ExecDropSingleTupleTableSlot(slot_);
    FreeExecutorState(executor_);
  });
}

void CatalogTable::scan(const Lookup& lookup, ScanDirection direction,
                        const std::function<bool(const Row&)>& visit) const {
  IndexScan scan(relation_.get(), lookup, snapshot_);
  while (HeapTuple tuple = scan.next(direction)) {
    if (!visit(Row(relation_->rd_att, tuple))) return;
  }
}

void CatalogTable::scan(const Lookup& lookup, const std::function<void(const Row&)>& visit) const {
  scan(lookup, ForwardScanDirection, [&](const Row& row) {
    visit(row);
    return true;
  });
}

Row CatalogTable::copy(const Row& row) const {
  return {relation_->rd_att, pg::call(heap_copytuple, row.tuple())};
}

std::vector<Row> CatalogTable::all(const Lookup& lookup) const {
  std::vector<Row> rows;
  scan(lookup, [&](const Row& row) { rows.push_back(copy(row)); });
  return rows;
}

std::optional<Row> CatalogTable::last(const Lookup& lookup) const {
  std::optional<Row> found;
  scan(lookup, BackwardScanDirection, [&](const Row& row) {
    found = copy(row);
    return false;
  });
  return found;
}

Row CatalogTable::one(const Lookup& lookup) const {
  if (const auto row = last(lookup)) return *row;
  throw Error(sqlstate::kDataCorrupted,
              fmt("a row of {}.{} is missing", kSchema, pg::relation_name(relation_.get())));
}

Row CatalogTable::at(ItemPointerData location) const {
  return {relation_->rd_att, pg::call([&] {
            HeapTupleData tuple{.t_self = location};
            Buffer buffer = InvalidBuffer;
            if (!heap_fetch(relation_.get(), SnapshotAny, &tuple, &buffer, false)) {
              elog(ERROR, "a row of %s has vanished", RelationGetRelationName(relation_.get()));
            }
            HeapTuple copied = heap_copytuple(&tuple);
            ReleaseBuffer(buffer);
            return copied;
          })};
}

TupleTableSlot* CatalogTable::fill(const Row* original, const Cells& cells) {
  TupleDesc descriptor = relation_->rd_att;
  pg::call([&] {
    if (executor_ == nullptr) {
      LockRelationOid(relation_->rd_id, RowExclusiveLock);
      executor_ = CreateExecutorState();
      target_ = makeNode(ResultRelInfo);
      InitResultRelInfo(target_, relation_.get(), 0, nullptr, 0);
      ExecOpenIndices(target_, false);
      slot_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
    }
    ResetPerTupleExprContext(executor_);
    ExecStoreAllNullTuple(slot_);
    if (original != nullptr) {
      heap_deform_tuple(original->tuple(), descriptor, slot_->tts_values, slot_->tts_isnull);
    }
  });
  for (const Cell& cell : cells) {
    const int i = column_index(descriptor, cell.column);
    slot_->tts_isnull[i] = std::holds_alternative<std::nullopt_t>(cell.value);
    if (slot_->tts_isnull[i]) continue;
    slot_->tts_values[i] = to_datum(cell.value, TupleDescAttr(descriptor, i)->atttypid);
  }
  return slot_;
}

ItemPointerData CatalogTable::store_new(TupleTableSlot* slot) {
  pg::call([&] {
    simple_table_tuple_insert(relation_.get(), slot);
    ExecInsertIndexTuples(target_, slot, executor_, false, false, nullptr, NIL, false);
  });
  return slot->tts_tid;
}

ItemPointerData CatalogTable::insert(const Cells& cells) { return store_new(fill(nullptr, cells)); }

void CatalogTable::insert_changed(const Row& original, const Cells& changes) {
  store_new(fill(&original, changes));
}

void CatalogTable::update(const Row& row, const Cells& changes) {
  TupleTableSlot* slot = fill(&row, changes);
  pg::call([&] {
    pass_own_command(row);
    TU_UpdateIndexes indexes = TU_None;
    simple_table_tuple_update(relation_.get(), &row.tuple()->t_self, slot, InvalidSnapshot,
                              &indexes);
    if (indexes == TU_None) return;
    ExecInsertIndexTuples(target_, slot, executor_, true, false, nullptr, NIL,
                          indexes == TU_Summarizing);
  });
}

void CatalogTable::remove_all(const Lookup& lookup) {
  for (const Row& row : all(lookup)) remove(row);
}

void CatalogTable::remove(const Row& row) {
  pg::call([&] {
    LockRelationOid(relation_->rd_id, RowExclusiveLock);
    pass_own_command(row);
    simple_heap_delete(relation_.get(), &row.tuple()->t_self);
  });
}

}  // namespace tarn::catalog
