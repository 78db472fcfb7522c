// Writes a batch to a Parquet file while the backend goes on filling the next one.
#pragma once

#include "pg/server.h"

#include "engine/driver.h"
#include "model/data_file.h"

namespace tarn {

class FileWriter {
 public:
  // `durable` files are synced, along with their folder.
  FileWriter(std::shared_ptr<const Batch> rows, RowIds ids, std::string path, bool durable);

  // Waits for the file. The rows are kept until it is whole: after a failure that a savepoint has
  // absorbed, the next call tries again.
  const std::shared_ptr<const DataFile>& finish();

  // Stops writing and removes the file.
  void discard() noexcept;

 private:
  void start();

  std::shared_ptr<const Batch> rows_;
  DataFile draft_;  // the driver's, while it runs
  bool durable_;
  std::shared_ptr<const DataFile> file_;
  std::optional<engine::Driver> driver_;
};

[[nodiscard]] std::map<int, FileColumn> measure_columns(const Batch& rows);

}  // namespace tarn
