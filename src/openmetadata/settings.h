#pragma once

namespace tarn::openmetadata {

inline constinit bool tracks_usage = true;

}  // namespace tarn::openmetadata
