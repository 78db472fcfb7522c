#include "metastore/log_filter.h"

#include "pg/admin.h"

extern "C" {
#include <tcop/tcopprot.h>
}

namespace tarn::metastore {
namespace {

emit_log_hook_type next_log_hook = nullptr;

bool names_the_function(const char* text) {
  return text != nullptr && (strcasestr(text, "create_simple_secret") != nullptr ||
                             strcasestr(text, "define_catalog_connection") != nullptr);
}

// Or any role could keep a statement out of the log by a comment.
bool may_hold_a_secret(const ErrorData& report) {
  if (!names_the_function(report.message) && !names_the_function(report.detail)) return false;
  if (IsTransactionState()) return pg::entry(pg::is_admin);
  // A duration is logged after its transaction, when no role can be looked up.
  return current_role_is_superuser || !settings::admin_role().empty();
}

void on_log(ErrorData* report) {
  const bool is_in_statement = names_the_function(debug_query_string);
  report->hide_stmt |= is_in_statement;
  // Statement logging puts the text in the message, and the parameters in the detail.
  if (report->elevel == LOG && may_hold_a_secret(*report)) {
    report->message = pstrdup("statement left out, since it holds a secret");
    report->detail = nullptr;
  }
  if (is_in_statement || names_the_function(report->context) ||
      names_the_function(report->internalquery)) {
    report->context = report->internalquery = nullptr;
    report->internalpos = 0;
  }
  if (next_log_hook != nullptr) next_log_hook(report);
}

}  // namespace

void install_log_filter() { next_log_hook = std::exchange(emit_log_hook, on_log); }

}  // namespace tarn::metastore
