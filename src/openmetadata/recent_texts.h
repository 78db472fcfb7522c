// Remembers normalized texts, since most statements differ from a recent one only in constants.
#pragma once

#include "openmetadata/counters.h"

namespace tarn::openmetadata {

struct RecentText {
  Place place;  // for the caller; empty for a new text
  std::string text;
};

// With the text of normalize(source). It lasts until the next call.
[[nodiscard]] RecentText& recall_text(std::string_view source);

}  // namespace tarn::openmetadata
