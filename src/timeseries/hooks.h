#pragma once

namespace tarn::timeseries {

// Makes a transaction forget which buckets it has marked when it ends or is partly rolled back.
void install_mark_callbacks();

// Gives 40001 to a snapshot that is too old for the rows of a heap chunk.
void install_snapshot_checks();

}  // namespace tarn::timeseries
