// Column names from a file's labels.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn::cli::importing {

// "Order ID" and "orderId" become order_id. Empty if the label has no letter or digit.
[[nodiscard]] std::string snake_case(std::string_view label);

// Names by label.
using Names = std::map<std::string, std::string>;

// In snake case, all different, and such that PostgreSQL neither cuts nor refuses them. Labels in
// `settled` get those names, and no others do.
[[nodiscard]] std::vector<std::string> column_names(std::span<const std::string> labels,
                                                    Names settled = {});

// Names those that differ but would get one name, such as "Price ($)" and "Price (€)".
void settle_rivals(std::span<const std::string> labels, Names& settled);

// Whether two names differ at most in case, spaces and punctuation.
[[nodiscard]] bool are_alike(std::string_view one, std::string_view other);

}  // namespace tarn::cli::importing
