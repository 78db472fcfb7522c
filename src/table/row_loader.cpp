#include "table/row_loader.h"

extern "C" {
#include <executor/nodeModifyTable.h>
#include <parser/parse_relation.h>
}

namespace tarn {

RowLoader::RowLoader(Relation relation, bool fires_triggers) : relation_(relation) {
  pg::call([&] {
    ParseState* parser = make_parsestate(nullptr);
    addRangeTableEntryForRelation(parser, relation, RowExclusiveLock, nullptr, false, false);
    executor_ = CreateExecutorState();
    ExecInitRangeTable(executor_, parser->p_rtable, parser->p_rteperminfos, bms_make_singleton(1));
    executor_->es_output_cid = GetCurrentCommandId(true);
    target_ = makeNode(ResultRelInfo);
    ExecInitResultRelation(executor_, target_, 1);
    if (!fires_triggers) target_->ri_TrigDesc = nullptr;
    ExecOpenIndices(target_, false);
    slot_ = table_slot_create(relation, &executor_->es_tupleTable);
    AfterTriggerBeginQuery();
    transitions_ = MakeTransitionCaptureState(target_->ri_TrigDesc, relation->rd_id, CMD_INSERT);
    ExecBSInsertTriggers(executor_, target_);
  });
}

bool RowLoader::changes_rows() const {
  const TupleConstr* constraints = relation_->rd_att->constr;
  return (target_->ri_TrigDesc != nullptr && target_->ri_TrigDesc->trig_insert_before_row) ||
         (constraints != nullptr &&
          (constraints->has_generated_stored || constraints->has_generated_virtual));
}

void RowLoader::insert(const TupleTableSlot* row) { load(row, false); }
void RowLoader::admit(const TupleTableSlot* row) { load(row, true); }

void RowLoader::load(const TupleTableSlot* row, bool is_stored) {
  const TriggerDesc* triggers = target_->ri_TrigDesc;
  const TupleConstr* constraints = relation_->rd_att->constr;
  const List* doubtful = pg::call([&]() -> List* {
    CHECK_FOR_INTERRUPTS();
    ExecClearTuple(slot_);
    ResetPerTupleExprContext(executor_);
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(executor_));
    std::copy_n(row->tts_values, relation_->rd_att->natts, slot_->tts_values);
    std::copy_n(row->tts_isnull, relation_->rd_att->natts, slot_->tts_isnull);
    // A trigger or constraint can read lake tables, and with that end the life of the values.
    ExecMaterializeSlot(ExecStoreVirtualTuple(slot_));
    MemoryContextSwitchTo(caller);
    slot_->tts_tid = row->tts_tid;
    slot_->tts_tableOid = relation_->rd_id;
    if (triggers != nullptr && triggers->trig_insert_before_row &&
        !ExecBRInsertTriggers(executor_, target_, slot_)) {
      return NIL;
    }
    if (constraints != nullptr && constraints->has_generated_stored) {
      ExecComputeStoredGenerated(target_, executor_, slot_, CMD_INSERT);
    }
    if (constraints != nullptr) ExecConstraints(target_, slot_, executor_);
    if (relation_->rd_rel->relispartition) ExecPartitionCheck(target_, slot_, executor_, true);
    if (!is_stored) table_tuple_insert(relation_, slot_, executor_->es_output_cid, 0, nullptr);
    List* deferred =
        ExecInsertIndexTuples(target_, slot_, executor_, false, false, nullptr, NIL, false);
    ExecARInsertTriggers(executor_, target_, slot_, deferred, transitions_);
    return triggers == nullptr ? deferred : NIL;
  });
  if (doubtful == NIL) return;
  throw Error(sqlstate::kUniqueViolation, fmt("duplicate key value violates constraint \"{}\"",
                                              pg::call(get_rel_name, linitial_oid(doubtful))));
}

void RowLoader::finish() {
  pg::call([&] {
    ExecASInsertTriggers(executor_, target_, transitions_);
    AfterTriggerEndQuery(executor_);
    ExecResetTupleTable(executor_->es_tupleTable, false);
    ExecCloseResultRelations(executor_);
    ExecCloseRangeTableRelations(executor_);
    FreeExecutorState(executor_);
    CommandCounterIncrement();
  });
}

}  // namespace tarn
