#include "table/index_entries.h"

extern "C" {
#include <catalog/index.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
}

#include "pg/scopes.h"
#include "table/generation.h"

namespace tarn {
namespace {

// These two run under pg::call.
bool is_users_function(Oid function, void* /*context*/) {
  if (function < FirstNormalObjectId) return false;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (tuple == nullptr) return true;
  const Oid language = static_cast<Form_pg_proc>(GETSTRUCT(tuple))->prolang;
  ReleaseSysCache(tuple);
  return language != INTERNALlanguageId && language != ClanguageId;
}

bool calls_users_code(Node* node, void* context) {
  if (node == nullptr) return false;
  return IsA(node, CoerceToDomain) || check_functions_in_node(node, is_users_function, context) ||
         expression_tree_walker_impl(node, calls_users_code, context);
}

}  // namespace

IndexEntries::IndexEntries(Relation table)
    : table_(table), executor_(pg::call(CreateExecutorState)), slot_(table->rd_att) {
  // Opening them computes their constants, and whoever commits need not be who wrote the rows.
  const pg::AsRole as_owner(table->rd_rel->relowner);
  pg::call([&] {
    target_ = makeNode(ResultRelInfo);
    InitResultRelInfo(target_, table, 0, nullptr, 0);
    ExecOpenIndices(target_, false);
  });
}

IndexEntries::~IndexEntries() {
  pg::release([&] {
    ExecCloseIndices(target_);
    FreeExecutorState(executor_);
  });
}

bool IndexEntries::can_be_added() const {
  const std::span indexes(target_->ri_IndexRelationInfo, target_->ri_NumIndices);
  return std::ranges::none_of(indexes, [](const IndexInfo* index) {
    return index->ii_ExclusionOps != nullptr ||
           pg::call(calls_users_code, reinterpret_cast<Node*>(index->ii_Expressions), nullptr) ||
           pg::call(calls_users_code, reinterpret_cast<Node*>(index->ii_Predicate), nullptr);
  });
}

void IndexEntries::add(RowId id, const TupleTableSlot* row) {
  pg::call([&] {
    ExecClearTuple(slot_.get());
    std::copy_n(row->tts_values, table_->rd_att->natts, slot_->tts_values);
    std::copy_n(row->tts_isnull, table_->rd_att->natts, slot_->tts_isnull);
    ExprContext* context = GetPerTupleExprContext(executor_);
    context->ecxt_scantuple = ExecStoreVirtualTuple(slot_.get());
    ResetExprContext(context);
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    for (int i = 0; i < target_->ri_NumIndices; ++i) {
      IndexInfo* index = target_->ri_IndexRelationInfo[i];
      if (index->ii_Predicate != NIL && index->ii_PredicateState == nullptr) {
        index->ii_PredicateState = ExecPrepareQual(index->ii_Predicate, executor_);
      }
      if (!index->ii_ReadyForInserts || !ExecQual(index->ii_PredicateState, context)) continue;
      std::array<Datum, INDEX_MAX_KEYS> values;
      std::array<bool, INDEX_MAX_KEYS> nulls;
      FormIndexDatum(index, slot_.get(), executor_, values.data(), nulls.data());
      ItemPointerData tid = tid_of(id);
      index_insert(target_->ri_IndexRelationDescs[i], values.data(), nulls.data(), &tid, table_,
                   UNIQUE_CHECK_NO, false, index);
    }
    MemoryContextSwitchTo(caller);
  });
}

}  // namespace tarn
