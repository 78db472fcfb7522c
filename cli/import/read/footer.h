// Watches for a table that ends in a sum or in notes, which would pass for data.
#pragma once

#include <array>
#include <span>

#include "import/read/reader.h"

namespace tarn::cli::importing {

class FooterWatch {
 public:
  // Each row in turn; none is blank.
  void see(const Record& record, bool follows_gap, size_t columns);

  // After the last. Throws Error, naming the flag that settles it.
  void check() const;

 private:
  [[nodiscard]] bool adds_up(std::span<const Cell> cells);

  struct Sum {
    double total = 0;
    int64_t terms = 0;  // that are not zero
  };

  std::vector<std::array<Sum, 2>> sums_;  // by column and decimal mark
  size_t summed_cells_ = 0;
  size_t widest_margin_ = 0;  // of empty cells before a row's first value
  int64_t totals_ = 0;
  int64_t rows_ = 0;  // of the footer, if the table ends here
  std::string complaint_;
};

}  // namespace tarn::cli::importing
