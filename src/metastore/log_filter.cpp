#include "metastore/log_filter.h"

#include "pg/admin.h"
#include "pg/shortcuts.h"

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

// No role can be looked up while an error is reported, or after the transaction.
bool was_admin_at_last_commit = false;

void note_admin(XactEvent event) {
  if (event != XACT_EVENT_PRE_COMMIT || !AmRegularBackendProcess()) return;
  was_admin_at_last_commit =
      pg::entry([] { return !settings::admin_role().empty() && pg::is_admin(); });
}

// Not for every role, or any could keep a statement out of the log by a comment.
bool may_hold_a_secret(const ErrorData& report) {
  const bool is_refused_call =
      report.sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE && names_the_function(report.message);
  return current_role_is_superuser || was_admin_at_last_commit || is_refused_call;
}

void leave_out_secrets(ErrorData* report) {
  const bool is_in_statement = names_the_function(debug_query_string);
  report->hide_stmt |= is_in_statement;
  // Statement logging puts the text in the message, and the parameters in the detail.
  if (report->elevel == LOG &&
      (names_the_function(report->message) || names_the_function(report->detail))) {
    report->message = pstrdup("statement left out, since it holds a secret");
    report->detail = nullptr;
  }
  if (is_in_statement || names_the_function(report->context) ||
      names_the_function(report->internalquery)) {
    report->context = report->internalquery = nullptr;
    report->internalpos = 0;
  }
}

void on_log(ErrorData* report) {
  if (may_hold_a_secret(*report)) leave_out_secrets(report);
  if (next_log_hook != nullptr) next_log_hook(report);
}

}  // namespace

void install_log_filter() {
  next_log_hook = std::exchange(emit_log_hook, on_log);
  pg::on_transaction(note_admin);
}

}  // namespace tarn::metastore
