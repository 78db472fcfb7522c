// For callbacks that are registered at first need, so that backends without that need do not pay.
#pragma once

#include "pg/guard.h"

namespace tarn::pg {

// As call(), but each lambda only until it has returned once.
template <typename Lambda>
void call_once(Lambda lambda) {
  static bool has_run = false;
  if (!has_run) call(lambda);
  has_run = true;
}

}  // namespace tarn::pg
