#include "pushdown/lake_query.h"

extern "C" {
#include <commands/explain_format.h>
}

#include "pg/engine_host.h"
#include "pg/engine_shares.h"
#include "pg/nodes.h"
#include "pushdown/catalog_answers.h"
#include "pushdown/constants.h"
#include "pushdown/direct_run.h"
#include "pushdown/first_rows.h"
#include "pushdown/query_result.h"
#include "pushdown/scan_node.h"
#include "pushdown/table_source.h"
#include "sqlgen/printer.h"

namespace tarn::pushdown {
namespace {

class LakeQuery final : public ScanNode {
 public:
  LakeQuery(CustomScanState* state, int flags) : ScanNode(state, flags) {
    for (const List* table : pg::items<List>(field<List>(kQueryTables))) {
      for (const Node* input : pg::items<Node>(pg::nth<List>(table, kTableInputs))) {
        pg::append(state->custom_ps, subplan(input));
      }
    }
    // Now, as PostgreSQL does: the plan can be another role's, and so can the first fetch.
    attempt([&] {
      if (!may_read_all_of(field<Query>(kQueryTree))) translate::refuse("a missing privilege");
    });
    is_started_ = !fallback_reason_.empty();
    if (is_started_ || (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0) return;
    attempt([&] {
      const auto in_scratch = translation_memory_.reuse();
      load_tables(false);
      const translate::TranslatedQuery translated = translate_now(field<Query>(kQueryTree), false);
      choose_files(translated, false);
      std::ignore = to_sql(translated);
    });
  }

  void explain(List* /*ancestors*/, ExplainState* output) override {
    List* work = NIL;
    for (const Node* name : pg::items<Node>(field<List>(kQueryWork)))
      pg::append(work, strVal(name));
    pg::call(ExplainPropertyList, "Pushed", work, output);
    explain_files(output);
    if (direct_rows_)
      pg::call(ExplainPropertyInteger, "Direct Rows", nullptr, *direct_rows_, output);
    explain_text("Not Pushed", strVal(field<Node>(kQueryNotPushed)), output);
    explain_text("Fallback", fallback_reason_, output);
    if (output->verbose && pg::call(superuser)) explain_text("Engine Query", shown_sql_, output);
  }

 private:
  // All that lives as long as one run in the engine, in the order of dependence.
  struct Running {
    std::map<const RangeTblEntry*, TableSource> sources;
    std::set<const RangeTblEntry*> supplied;
    std::optional<QueryResult> result;
  };

  template <typename T>
  [[nodiscard]] T* field(LakeQueryField which) const {
    return pg::nth<T>(plan().custom_private, which);
  }

  [[nodiscard]] PlanState* subplan(const Node* number) const {
    return pg::nth<PlanState>(plan_state()->state->es_subplanstates, intVal(number) - 1);
  }

  bool produce(TupleTableSlot* slot) override {
    if (!std::exchange(is_started_, true)) {
      bool has_row = false;
      attempt([&] { has_row = start(slot); });
      if (fallback_reason_.empty()) return has_row;
    }
    return fallback_reason_.empty() ? read_from_result(slot) : read_from_fallback(slot);
  }

  void start_again() override {
    if (!std::exchange(is_started_, !fallback_reason_.empty())) return;
    running_.reset();
    for (PlanState* child : pg::items<PlanState>(state_->custom_ps)) pg::call(ExecReScan, child);
  }

  // Turns to PostgreSQL's plan if `step` finds that the engine cannot give its answer.
  template <typename Step>
  void attempt(Step step) {
    try {
      step();
      return;
    } catch (const translate::Refusal& refusal) {
      fallback_reason_ = refusal.reason;
    } catch (const engine::EngineError& error) {
      fallback_reason_ =
          error.is_about_a_value() ? "a value that the engine cannot compute" : error.what();
      if (pg::call(superuser))
        fallback_reason_ += fmt(" ({})", error.detail().substr(0, error.detail().find('\n')));
    }
    running_.reset();
    drop_store();
    file_counts_ = {};
    direct_rows_.reset();
    const pg::SwitchContext for_the_query(plan_state()->state->es_query_cxt);
    // An input can have parallel workers, which the executor finds only among a node's children.
    for (PlanState* input : pg::items<PlanState>(state_->custom_ps))
      pg::call(ExecShutdownNode, input);
    state_->custom_ps = NIL;
    pg::append(state_->custom_ps, subplan(field<Node>(kQueryFallback)));
  }

  // Lists files under the statement's snapshot.
  void load_tables(bool is_running) {
    const std::vector<const RangeTblEntry*> entries = entries_of(field<Query>(kQueryTree));
    running_ = std::make_unique<Running>();
    for (const List* table : pg::items<List>(field<List>(kQueryTables))) {
      load(entries.at(intVal(list_nth(table, kTableEntry))), table, is_running);
    }
  }

  // With the statistics of those files.
  translate::TranslatedQuery translate_now(const Query* query, bool is_running) {
    const translate::Environment environment{
        [&](const RangeTblEntry* table, int column) { return source_of(table).stats(column); },
        [&](Expr* expression, bool is_conditional) {
          return compute_constant(expression, is_conditional, plan_state(), is_running);
        },
        [&](const RangeTblEntry& item) { return running_->supplied.contains(&item); }};
    return translate::translate_query(query, environment);
  }

  FileCounts choose_files(const translate::TranslatedQuery& translated, bool is_running) {
    answer_from_catalog(translated,
                        [&](const RangeTblEntry* table) -> auto& { return source_of(table); });
    FileCounts counts;
    for (const translate::Scan& scan : translated.scans)
      counts += source_of(scan.entry()).choose(scan.pruning, is_running);
    file_counts_ += counts;
    if (!is_running || plan_state()->instrument != nullptr) {
      std::vector<std::string> names;
      for (const translate::Scan& scan : translated.scans)
        names.emplace_back(pg::call(quote_identifier, scan.entry()->eref->aliasname));
      shown_sql_ = sqlgen::print(*translated.select, names).value_or("");
    }
    return counts;
  }

  std::string to_sql(const translate::TranslatedQuery& translated) const {
    std::vector<std::string> tables;
    for (const translate::Scan& scan : translated.scans)
      tables.push_back(source_of(scan.entry()).sql());
    std::optional<std::string> sql = sqlgen::print(*translated.select, tables);
    if (!sql) translate::refuse("a very large query");
    return std::move(*sql);
  }

  // EXPLAIN alone runs no plan, and shows the present instead.
  history::ScanPoint find_point(const RangeTblEntry* entry, const List* table,
                                bool is_running) const {
    const List* plans = pg::nth<List>(table, kTablePoint);
    if (plans == NIL || !is_running) return {};
    PlanState* source = subplan(pg::nth<Node>(plans, 0));
    const pg::SwitchContext for_the_query(plan_state()->state->es_query_cxt);
    NullableDatum value{};
    pg::call([&] {
      ExecReScan(source);
      value.value = slot_getattr(ExecProcNode(source), 1, &value.isnull);
    });
    return history::point_of(history::point_argument(*entry), value);
  }

  void load(const RangeTblEntry* entry, const List* table, bool is_running) {
    const List* numbers = pg::nth<List>(table, kTableColumns);
    std::vector<int> columns(list_length(numbers));
    for (int i = 0; int& column : columns) column = list_nth_int(numbers, i++);
    TableSource& source = running_->sources.try_emplace(entry, entry, columns).first->second;
    if (boolVal(list_nth(table, kTableIsSupplied))) running_->supplied.insert(entry);
    const history::ScanPoint point = find_point(entry, table, is_running);
    for (const Oid leaf : pg::oids(pg::nth<List>(table, kTableLeaves))) {
      source.add_lake_table(leaf, plan_state()->state->es_snapshot, point);
    }
    for (const Node* input : pg::items<Node>(pg::nth<List>(table, kTableInputs))) {
      if (is_running) source.add_input(subplan(input));
    }
  }

  TableSource& source_of(const RangeTblEntry* entry) const {
    const auto found = running_->sources.find(entry);
    if (found == running_->sources.end())
      translate::refuse("a table that the plan did not foresee");
    return found->second;
  }

  void run(const translate::TranslatedQuery& translated) {
    const FileCounts files = choose_files(translated, true);
    engine::ColumnReader reader;  // its share of the budget passes to the stream, if there is one
    if (translated.scans.size() == 1) {
      if (auto done = run_directly(translated, source_of(translated.scans[0].entry()), reader)) {
        direct_rows_ = direct_rows_.value_or(0) + done->rows_read;
        running_->result.emplace(translated.outputs, std::move(done->answer));
        return;
      }
    }
    std::string sql = to_sql(translated);
    std::ranges::for_each(running_->sources | std::views::values, &TableSource::check_files);
    // Rows and masks that are lent to the engine have new numbers each time, so those never recur.
    const engine::StreamOptions options{.may_be_kept = files.read == files.cached,
                                        .rota = pg::shares::rota()};
    running_->result.emplace(translated.outputs,
                             std::make_unique<engine::Stream>(pg::engine_database(), std::move(sql),
                                                              pg::sleep_until_readable, options));
  }

  // Stores the answer, if the first files in its order have all of it.
  bool try_first_files(const translate::TranslatedQuery& whole, TupleTableSlot* slot) {
    const std::optional<int64_t> limit = whole.select->limit;
    const std::optional<LeadingKey> key = LeadingKey::of(field<Query>(kQueryTree));
    if (!limit || !key) return false;
    const auto scan = std::ranges::find(whole.scans, key->table(), &translate::Scan::entry);
    const int64_t rows = std::max(*limit + whole.select->offset.value_or(0), 1L);
    const std::pair before(file_counts_, direct_rows_);
    for (const Scalar& cutoff : key->cutoffs(source_of(key->table()), scan->pruning, rows)) {
      const translate::TranslatedQuery narrowed = translate_now(key->narrowed(cutoff), true);
      run(narrowed);
      if (store_all(slot) == limit) return true;
      drop_store();
      std::tie(file_counts_, direct_rows_) = before;
    }
    return false;
  }

  int64_t store_all(TupleTableSlot* slot) {
    int64_t rows = 0;
    for (; running_->result->read(slot, row_memory_); ++rows) store().append(slot);
    running_->result.reset();
    return rows;
  }

  // No row may leave while the engine can still fail, since PostgreSQL's plan would repeat it.
  bool start(TupleTableSlot* slot) {
    const auto in_scratch = translation_memory_.reuse();
    load_tables(true);
    const translate::TranslatedQuery translated = translate_now(field<Query>(kQueryTree), true);
    if (!try_first_files(translated, slot)) {
      run(translated);
      if (!translated.can_fail || running_->result->is_complete()) return read_from_result(slot);
      store_all(slot);
    }
    running_.reset();
    return false;
  }

  bool read_from_result(TupleTableSlot* slot) {
    if (running_ && !running_->result->read(slot, row_memory_)) running_.reset();
    return running_ != nullptr;
  }

  bool read_from_fallback(TupleTableSlot* slot) const {
    return pg::call([&] {
      TupleTableSlot* row = ExecProcNode(pg::nth<PlanState>(state_->custom_ps, 0));
      if (TupIsNull(row)) return false;
      const int columns = slot->tts_tupleDescriptor->natts;
      ExecClearTuple(slot);
      slot_getsomeattrs(row, columns);
      std::copy_n(row->tts_values, columns, slot->tts_values);
      std::copy_n(row->tts_isnull, columns, slot->tts_isnull);
      ExecStoreVirtualTuple(slot);
      return true;
    });
  }

  bool is_started_ = false;
  std::string fallback_reason_;  // empty while the engine runs the query
  std::string shown_sql_;
  std::optional<int64_t> direct_rows_;  // that were read by runs without the engine
  std::unique_ptr<Running> running_;
  pg::Arena translation_memory_;
  pg::Arena row_memory_;
};

}  // namespace

const CustomScanMethods kLakeQueryMethods{"LakeQuery", ScanNode::create<LakeQuery>};

}  // namespace tarn::pushdown
