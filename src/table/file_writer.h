// Writes a batch to a Parquet file while the backend goes on filling the next one.
#pragma once

#include "pg/server.h"

#include "engine/driver.h"
#include "model/data_file.h"
#include "table/new_files.h"

namespace tarn {

class FileWriter {
 public:
  // `draft` has the ids and the partition values.
  FileWriter(std::shared_ptr<const Batch> rows, DataFile draft, new_files::Destination destination,
             WriteOptions options);
  // For a file that is whole already.
  explicit FileWriter(DataFile file)
      : draft_(file), file_(std::make_shared<const DataFile>(std::move(file))) {}

  // Waits for the file. The rows are kept until it is whole: after a failure that a savepoint has
  // absorbed, the next call tries again.
  const std::shared_ptr<const DataFile>& finish();

  // Stops writing and removes the file.
  void discard() noexcept;

 private:
  void start();
  // Runs on the driver's thread. `names` are by field id.
  void write(engine::Connection& connection, const std::map<int, std::string>& names,
             const storage::Tick& tick);

  std::shared_ptr<const Batch> rows_;
  DataFile draft_;  // the driver's, while it runs
  new_files::Destination destination_;
  WriteOptions options_;
  std::shared_ptr<const DataFile> file_;
  std::optional<engine::Driver> driver_;
};

// Whether a file should end here: on a row group, with no room in the buffer for another.
[[nodiscard]] bool is_full(const Batch& buffer, const WriteOptions& options);

[[nodiscard]] std::map<int, FileColumn> measure_columns(const Batch& rows);

}  // namespace tarn
