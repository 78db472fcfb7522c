#include "pushdown/lake_scan.h"

extern "C" {
#include <access/sysattr.h>
#include <pgstat.h>
#include <utils/ruleutils.h>
}

#include "base/text.h"
#include "history/scan_point.h"
#include "pg/engine_host.h"
#include "pg/nodes.h"
#include "pg/settings.h"
#include "pushdown/constants.h"
#include "pushdown/scan_node.h"

#include "sqlgen/effort.h"
#include "sqlgen/printer.h"
#include "table/contents.h"
#include "table/file_read.h"
#include "table/row_finder.h"
#include "table/table_scan.h"
#include "translate/translate.h"

namespace tarn::pushdown {
namespace {

class LakeScan final : public ScanNode {
 public:
  LakeScan(CustomScanState* state, int flags)
      : ScanNode(state, flags), relation_(state->ss.ss_currentRelation), cache_(relation_->rd_id) {
    if (boolVal(list_nth(plan().custom_private, kScanHasPoint))) {
      point_ = pg::call(ExecInitExpr, pg::nth<Expr>(plan().custom_exprs, 0), plan_state());
    }
    for (Node* condition :
         pg::items<Node>(plan().custom_exprs) | std::views::drop(point_ != nullptr ? 1 : 0)) {
      filters_.push_back(
          {condition, pg::call([&] { return ExecInitQual(list_make1(condition), plan_state()); })});
    }
    if (boolVal(list_nth(plan().custom_private, kScanFeedsUpdate))) {
      latest_row_.emplace(state->ss.ss_ScanTupleSlot);
    }
  }

  bool recheck(TupleTableSlot* row) override { return passes(row, false); }

  void explain(List* ancestors, ExplainState* output) override {
    if (!is_prepared_) prepare(false);
    const auto show = [&](const char* label, bool is_in_engine) {
      std::vector<Node*> conditions;
      for (const Filter& filter : filters_) {
        if (filter.sql.empty() != is_in_engine) conditions.push_back(filter.condition);
      }
      if (conditions.empty()) return;
      List* context =
          pg::call(set_deparse_context_plan, output->deparse_cxt, plan_state()->plan, ancestors);
      explain_text(label,
                   pg::call(deparse_expression, pg::conjunction(conditions), context,
                            output->verbose, false),
                   output);
    };
    show("Engine Filter", true);
    show("Filter", false);
    explain_files(output);
    const std::string planned = strVal(list_nth(plan().custom_private, kScanNotPushed));
    explain_text("Not Pushed", planned.empty() ? join(refusals_, "; ") : planned, output);
  }

 private:
  struct Filter {
    Node* condition;
    ExprState* test;
    std::string sql;  // empty if it stays in PostgreSQL
  };

  // Consecutive files that one engine query reads.
  struct FileGroup {
    FileProjection projection;
    bool is_filtered;
    std::optional<FileRead> read;
    std::unique_ptr<engine::Stream> stream;
    engine::Chunk chunk;
    size_t row = 0;
  };

  bool produce(TupleTableSlot* slot) override {
    if (!is_prepared_) prepare(true);
    for (;; pg::check_for_interrupts()) {
      const bool is_from_file = files_ && read_from_files(slot);
      if (!is_from_file && !read_from_pack(slot)) {
        if (next_piece_ == kept_.size()) return false;
        open_next();
        continue;
      }

      pg::call([&] { pgstat_count_heap_getnext(relation_); });
      if (passes(slot, is_from_file && files_->is_filtered)) return true;
      ExecClearTuple(slot);
    }
  }

  void start_again() override {
    is_prepared_ = false;
    files_.reset();
    pack_.reset();
  }

  bool passes(TupleTableSlot* row, bool is_filtered) const {
    ExprContext* context = plan_state()->ps_ExprContext;
    context->ecxt_scantuple = row;
    return std::ranges::all_of(filters_, [&](const Filter& filter) {
      return (is_filtered && !filter.sql.empty()) ||
             pg::call(ExecQualAndReset, filter.test, context);
    });
  }

  // EXPLAIN alone runs no subquery, and shows the present instead.
  history::ScanPoint find_point(bool is_running) {
    if (point_ == nullptr || (!is_running && !IsA(point_->expr, Const))) return {};
    NullableDatum value{};
    value.value =
        pg::call(ExecEvalExprSwitchContext, point_, plan_state()->ps_ExprContext, &value.isnull);
    return history::point_of(point_->expr, value);
  }

  // Parameters can differ from one run to the next, and the filters and the files with them.
  void prepare(bool is_running) {
    if (!contents_) {
      contents_ = history::contents_for_scan(relation_, plan_state()->state->es_snapshot,
                                             find_point(is_running));
    }
    if (is_running) pg::call([&] { pgstat_count_heap_scan(relation_); });
    const Condition pruning = translate_filters(is_running);
    kept_ = contents_->pieces({pruning, relation_->rd_att});
    const int64_t files = std::ranges::count_if(kept_, &Piece::file);
    file_counts_ += {.read = files, .pruned = contents_->file_count() - files};
    next_piece_ = 0;
    is_prepared_ = true;
  }

  Condition translate_filters(bool is_running) {
    const auto merged_stats = [&](const RangeTblEntry* /*table*/, int column) {
      return contents_->file_stats(relation_->rd_att, column);
    };
    const translate::Environment environment{
        merged_stats, [&](Expr* expression, bool is_conditional) {
          return compute_constant(expression, is_conditional, plan_state(), is_running);
        }};
    Condition pruning;
    filtered_columns_.clear();
    const bool has_files = contents_->file_count() > 0;
    const auto in_scratch = row_memory_.reuse();
    ir::Select scan;
    std::vector<Filter*> translated;
    for (Filter& filter : filters_) {
      filter.sql.clear();
      if ((is_running && !has_files) || settings::pushdown() == settings::Pushdown::Off) continue;
      try {
        translate::TranslatedFilter pushed =
            translate::translate_filter(filter.condition, environment);
        scan.where.push_back(pushed.sql);
        translated.push_back(&filter);
        filtered_columns_.merge(pushed.columns);
        pruning.parts.push_back(std::move(pushed.pruning));
      } catch (const translate::Refusal& refusal) {
        refusals_.insert(refusal.reason);
      }
    }
    if (!sqlgen::is_quick_to_plan(scan)) {
      refusals_.insert("a very large query");
      filtered_columns_.clear();
      return pruning;
    }
    for (const auto& [filter, condition] : std::views::zip(translated, scan.where))
      filter->sql = sqlgen::print(condition).value_or("");
    return pruning;
  }

  // The columns that PostgreSQL looks at.
  Attributes wanted_columns(bool is_filtered) {
    Bitmapset* used = nullptr;
    const auto collect = [&](const void* expression) {
      pg::call(pull_varattnos, pg::as<Node>(expression), plan().scan.scanrelid, &used);
    };
    collect(plan().scan.plan.targetlist);
    for (const Filter& filter : filters_) {
      if (!is_filtered || filter.sql.empty()) collect(filter.condition);
    }
    const auto uses = [&](int number) {
      return bms_is_member(number - FirstLowInvalidHeapAttributeNumber, used);
    };

    Attributes wanted = attributes_of(relation_->rd_att);
    if (latest_row_) return wanted;
    std::erase_if(wanted, [&](const Attribute& each) { return !uses(0) && !uses(each.field.id); });
    return wanted;
  }

  // The engine does not see a column's irregular values.
  bool can_filter(const DataFile& file) const {
    return std::ranges::none_of(filtered_columns_, [&](int column) {
      return stats_in_file(file, relation_->rd_att, column).has_irregular;
    });
  }

  void open_next() {
    files_.reset();
    pack_.reset();
    const Piece& first = kept_[next_piece_++];
    if (first.file() == nullptr) {
      pack_ = {&first, load_pack(first)};
      return;
    }

    const auto in_scratch = row_memory_.reuse();
    const bool is_filtered = can_filter(*first.file());
    const Attributes wanted = wanted_columns(is_filtered);
    const FileProjection projection(wanted, *first.file());
    std::vector<Field> fields = projection.fields();
    for (const int column : filtered_columns_) {
      if (!is_filtered || std::ranges::contains(fields, column, &Field::id)) continue;
      fields.push_back(
          field_for_engine(column, attribute_of(relation_->rd_att, column).field.type));
    }
    const auto bundle = cache_.find(*first.file(), fields);
    const auto reads_alike = [&](const Piece& other) {
      return other.file() != nullptr && can_filter(*other.file()) == is_filtered &&
             FileRead::read_alike(*first.file(), *other.file(), fields) &&
             FileProjection(wanted, *other.file()).fields() == projection.fields() &&
             cache_.find(*other.file(), fields) == bundle;
    };
    std::vector<const Piece*> pieces{&first};
    while (next_piece_ < kept_.size() && reads_alike(kept_[next_piece_]))
      pieces.push_back(&kept_[next_piece_++]);
    if (bundle) file_counts_.cached += std::ssize(pieces);
    // A few rows are as quickly had from the first file.
    if (intVal(list_nth(plan().custom_private, kScanRowLimit)) <= 0) cache_.note_misses();
    FileGroup& group = files_.emplace(projection, is_filtered);
    group.read.emplace(pieces, relation_->rd_att, fields, bundle).check_files();
    group.stream = pg::run_in_engine(query_for(group));
  }

  std::string query_for(const FileGroup& group) const {
    std::vector<std::string> outputs{
        std::from_range, group.projection.fields() | std::views::transform(&Field::name)};
    outputs.emplace_back("file_index, file_row_number");
    std::vector<std::string> conditions{"true"};
    std::string limit;
    if (group.is_filtered) {
      for (const Filter& filter : filters_) {
        if (!filter.sql.empty()) conditions.push_back(filter.sql);
      }
      const int rows = intVal(list_nth(plan().custom_private, kScanRowLimit));
      const auto is_kept = [](const Filter& filter) { return filter.sql.empty(); };
      if (rows > 0 && std::ranges::none_of(filters_, is_kept)) limit = fmt(" LIMIT {}", rows);
    }
    return fmt("SELECT {} FROM {} t0 WHERE {}{}", join(outputs, ", "), group.read->sql(),
               join(conditions, " AND "), limit);
  }

  bool read_from_files(TupleTableSlot* slot) {
    FileGroup& group = *files_;
    if (group.row == group.chunk.rows()) {
      std::optional<engine::Chunk> chunk = group.stream->next();
      if (!chunk) return false;
      group.chunk = std::move(*chunk);
      group.row = 0;
    }
    const size_t row = group.row++;
    const auto in_row_memory = row_memory_.reuse();
    std::fill_n(slot->tts_isnull, slot->tts_tupleDescriptor->natts, true);
    group.projection.decode(group.chunk, row, slot->tts_tupleDescriptor, slot->tts_values,
                            slot->tts_isnull);
    const size_t column = group.projection.fields().size();
    const Piece& piece = group.read->piece(group.chunk[column].at<size_t>(row));
    store_row(slot, relation_->rd_id, piece.ids.at(group.chunk[column + 1].at<int64_t>(row)));
    return true;
  }

  bool read_from_pack(TupleTableSlot* slot) {
    while (pack_ && pack_->position < pack_->piece->ids.size()) {
      const int64_t position = pack_->position++;
      const RowId id = pack_->piece->ids.at(position);
      if (pack_->piece->hides(id)) continue;
      pack_->rows->deform(position, slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
      store_row(slot, relation_->rd_id, id);
      return true;
    }
    return false;
  }

  struct OpenPack {
    const Piece* piece;
    std::shared_ptr<const RowPack> rows;
    int64_t position = 0;
  };

  Relation relation_;
  cache::Lookup cache_;
  ExprState* point_ = nullptr;
  std::vector<Filter> filters_;
  std::set<int> filtered_columns_;
  std::set<std::string> refusals_;
  bool is_prepared_ = false;
  std::optional<LatestRow> latest_row_;
  std::optional<Contents> contents_;
  std::vector<Piece> kept_;
  size_t next_piece_ = 0;
  std::optional<FileGroup> files_;
  std::optional<OpenPack> pack_;
  pg::Arena row_memory_;
};

}  // namespace

const CustomScanMethods kLakeScanMethods{"LakeScan", ScanNode::create<LakeScan>};

}  // namespace tarn::pushdown
