// The callbacks for indexes, which lake tables cannot have.
#include "access/callbacks.h"

#include "pg/guard.h"

namespace tarn::access {
namespace {

template <typename Result, typename... Arguments>
void set_refusal(Result (*&callback)(Arguments...)) {
  callback = [](Arguments...) { return pg::entry([]() -> Result { pg::refuse("indexes"); }); };
}

}  // namespace

void set_index_callbacks(TableAmRoutine& routine) {
  set_refusal(routine.index_fetch_begin);
  set_refusal(routine.index_fetch_reset);
  set_refusal(routine.index_fetch_end);
  set_refusal(routine.index_fetch_tuple);
  set_refusal(routine.index_delete_tuples);
  set_refusal(routine.index_build_range_scan);
  set_refusal(routine.index_validate_scan);
}

}  // namespace tarn::access
