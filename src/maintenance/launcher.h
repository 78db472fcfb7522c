// The background process that has each database maintained in turn.
#pragma once

namespace tarn::maintenance {

void register_launcher();

}  // namespace tarn::maintenance
