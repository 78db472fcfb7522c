// What the two custom scans share: the executor's callbacks, and reading rows again.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <commands/explain_state.h>
#include <nodes/extensible.h>
}

#include "pushdown/file_counts.h"
#include "pushdown/row_store.h"

namespace tarn::pushdown {

class ScanNode {
 public:
  ScanNode(CustomScanState* state, int flags) : state_(state), flags_(flags) {}
  virtual ~ScanNode() = default;
  ScanNode(const ScanNode&) = delete;
  ScanNode& operator=(const ScanNode&) = delete;

  // A CreateCustomScanState callback.
  template <typename Derived>
  static Node* create(CustomScan* plan) {
    return create_state(plan, [](CustomScanState* state, int flags) -> std::unique_ptr<ScanNode> {
      return std::make_unique<Derived>(state, flags);
    });
  }

  // Fills the scan slot, in the executor's direction.
  bool fetch();
  void rescan();
  void end();

  // Whether the new version of a row that changed concurrently still qualifies.
  virtual bool recheck(TupleTableSlot* /*row*/) { return true; }
  virtual void explain(List* ancestors, ExplainState* output) = 0;

 protected:
  // Fills the cleared slot with the next row. Its first call may instead put all rows in store().
  virtual bool produce(TupleTableSlot* slot) = 0;
  virtual void start_again() = 0;

  RowStore& store();
  void drop_store();

  void explain_files(ExplainState* output) const;
  static void explain_text(const char* label, const std::string& text, ExplainState* output);

  [[nodiscard]] PlanState* plan_state() const { return &state_->ss.ps; }
  [[nodiscard]] const CustomScan& plan() const {
    return *reinterpret_cast<CustomScan*>(state_->ss.ps.plan);
  }

  CustomScanState* state_;
  int flags_;
  FileCounts file_counts_;

 private:
  using Factory = std::unique_ptr<ScanNode> (*)(CustomScanState*, int);
  static Node* create_state(CustomScan* plan, Factory factory);

  std::optional<RowStore> store_;
  bool is_exhausted_ = false;
};

}  // namespace tarn::pushdown
