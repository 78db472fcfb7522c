#include "pushdown/scan_node.h"

extern "C" {
#include <commands/explain_format.h>
}

#include "access/callbacks.h"

namespace tarn::pushdown {
namespace {

struct State {
  CustomScanState base;
  CustomExecMethods methods;
  std::unique_ptr<ScanNode> (*factory)(CustomScanState*, int);
  pg::Owned<std::unique_ptr<ScanNode>>* node;
};

State& state_of(void* state) { return *static_cast<State*>(state); }
ScanNode& node_of(void* state) { return *state_of(state).node->get(); }

void begin(CustomScanState* state, EState* /*executor*/, int flags) {
  pg::entry([&] {
    state_of(state).node =
        pg::Owned<std::unique_ptr<ScanNode>>::make(state_of(state).factory(state, flags));
  });
}

TupleTableSlot* next_row(ScanState* state) {
  if (!pg::entry([&] { return node_of(state).fetch(); })) ExecClearTuple(state->ss_ScanTupleSlot);
  return state->ss_ScanTupleSlot;
}

bool recheck_row(ScanState* state, TupleTableSlot* slot) {
  return pg::entry([&] { return node_of(state).recheck(slot); });
}

void end_scan(CustomScanState* state) {
  pg::entry([&] { node_of(state).end(); });
  state_of(state).node->destroy();
}

void rescan_rows(CustomScanState* state) {
  pg::entry([&] { node_of(state).rescan(); });
  ExecScanReScan(&state->ss);
}

void explain_scan(CustomScanState* state, List* ancestors, ExplainState* output) {
  pg::entry([&] { node_of(state).explain(ancestors, output); });
}

}  // namespace

Node* ScanNode::create_state(CustomScan* plan, Factory factory) {
  auto* state = reinterpret_cast<State*>(newNode(sizeof(State), T_CustomScanState));
  state->methods = {
      .CustomName = plan->methods->CustomName,
      .BeginCustomScan = begin,
      .ExecCustomScan =
          [](CustomScanState* self) { return ExecScan(&self->ss, next_row, recheck_row); },
      .EndCustomScan = end_scan,
      .ReScanCustomScan = rescan_rows,
      .ExplainCustomScan = explain_scan};
  state->base.methods = &state->methods;
  if (plan->scan.scanrelid != 0) state->base.slotOps = access::slot_operations();
  state->factory = factory;
  return reinterpret_cast<Node*>(state);
}

bool ScanNode::fetch() {
  TupleTableSlot* slot = state_->ss.ss_ScanTupleSlot;
  if (ScanDirectionIsBackward(plan_state()->state->es_direction)) {
    // The row that was produced last is the current one, though the store stands behind it.
    if (!is_exhausted_ && store().is_at_end() && !store().read(false, slot)) return false;
    return store().read(false, slot);
  }
  if (store_ && store_->read(true, slot)) return true;
  if (is_exhausted_) return false;
  ExecClearTuple(slot);
  if (produce(slot)) {
    if ((flags_ & EXEC_FLAG_BACKWARD) != 0) store().append_as_read(slot);
    return true;
  }
  is_exhausted_ = true;
  return store_ && store_->read(true, slot);
}

void ScanNode::rescan() {
  if (store_ && plan_state()->chgParam == nullptr) {
    store_->rewind();
    return;
  }
  drop_store();
  is_exhausted_ = false;
  start_again();
}

void ScanNode::end() { drop_store(); }

RowStore& ScanNode::store() {
  if (!store_)
    store_.emplace(plan_state()->state, state_->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
  return *store_;
}

void ScanNode::drop_store() {
  if (store_) store_->close();
  store_.reset();
}

void ScanNode::explain_files(ExplainState* output) const {
  const auto show = [&](const char* label, int64_t count) {
    pg::call(ExplainPropertyInteger, label, nullptr, count, output);
  };
  show("Files Read", file_counts_.read);
  if (file_counts_.cached > 0) show("Files Cached", file_counts_.cached);
  show("Files Pruned", file_counts_.pruned);
  if (file_counts_.summarized > 0) show("Files Summarized", file_counts_.summarized);
}

void ScanNode::explain_text(const char* label, const std::string& text, ExplainState* output) {
  if (!text.empty()) pg::call(ExplainPropertyText, label, text.c_str(), output);
}

}  // namespace tarn::pushdown
