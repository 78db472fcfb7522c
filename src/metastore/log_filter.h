// Keeps the text of a statement that creates a secret out of the server's log.
#pragma once

namespace tarn::metastore {

void install_log_filter();

}  // namespace tarn::metastore
