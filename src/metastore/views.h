// The views that create_view makes, which follow their table through ALTER TABLE.
#pragma once

namespace tarn::metastore {

void install_view_hook();

}  // namespace tarn::metastore
