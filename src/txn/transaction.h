// Ties overlays, files and the catalog to the end of transactions and subtransactions.
#pragma once

namespace tarn::txn {

void install_callbacks();

}  // namespace tarn::txn
