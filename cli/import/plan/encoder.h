// The second pass over a file, which writes its rows for COPY.
#pragma once

#include "import/plan/plan.h"

namespace tarn::cli::importing {

class Encoder {
 public:
  // All that it is given must outlive it.
  Encoder(Reader& reader, const Plan& plan, size_t file, Nulls nulls, const Listener& listener);

  // Adds the next good row. False after the last.
  [[nodiscard]] bool add_row(CopyWriter& out);

  // Of the row that was added last.
  [[nodiscard]] int64_t line() const { return record_.line; }
  // With the bad ones.
  [[nodiscard]] int64_t rows_read() const { return rows_read_; }

 private:
  bool convert(CopyWriter& out);
  void report();

  Reader& reader_;
  const Plan& plan_;
  std::span<const Mapping> mappings_;
  const Listener& listener_;
  std::vector<Converter> converters_;
  Record record_;
  int64_t rows_read_ = 0;
};

}  // namespace tarn::cli::importing
