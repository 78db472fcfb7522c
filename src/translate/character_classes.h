// The classes of regular expressions, such as \w and [:alpha:], as a collation has them.
#pragma once

#include "model/regex.h"
#include "translate/collations.h"

namespace tarn::translate {

[[nodiscard]] std::optional<CharacterSet> character_class(std::string_view name, Oid collation);

}  // namespace tarn::translate
