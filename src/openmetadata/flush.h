// Hands the counts in shared memory to SQL, which saves them.
#pragma once

namespace tarn::openmetadata {

// They put the counts back if the transaction that took them is rolled back.
void install_flush_callbacks();

}  // namespace tarn::openmetadata
