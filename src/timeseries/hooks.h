#pragma once

namespace tarn::timeseries {

// Gives 40001 to a snapshot that is too old for the rows of a heap chunk.
void install_snapshot_checks();

void define_worker_settings();

}  // namespace tarn::timeseries
