#pragma once

namespace tarn::openmetadata {

[[nodiscard]] bool tracks_usage();

}  // namespace tarn::openmetadata
