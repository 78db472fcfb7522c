// The engine statements that read and write data files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/data_file.h"
#include "model/type.h"

namespace tarn::sqlgen {

// A table over `files` with `fields` under their names, found by id, and with file_index and
// file_row_number. A file that lacks a field gives NULL. With a schema the engine opens no file
// while planning, so it has to be told how many `rows` to expect.
[[nodiscard]] std::string read_files(std::span<const DataFile* const> files,
                                     std::span<const Field> fields, int64_t rows);

struct WrittenField {
  Field field;
  std::string source;  // its column in the table being written
};

// Writes the rows of `table` to a new file, and returns the engine's statistics of it. The fields'
// names must differ in more than case. A dictionary would turn -0 into 0.
[[nodiscard]] std::string write_file(const std::string& table, std::span<const WrittenField> fields,
                                     const std::string& path, bool allow_dictionary);

}  // namespace tarn::sqlgen
