// The engine statements that read and write data files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/data_file.h"
#include "model/type.h"

namespace tarn::sqlgen {

// A path for a function that reads files, and would take some characters in it for a pattern.
[[nodiscard]] std::string path_literal(const std::string& path);

// A table over `files` with `fields` under their names, and with file_index and file_row_number. A
// file that lacks a field gives NULL. The engine opens few files while planning, or none, so it has
// to be told how many `rows` to expect. All files have the same outside_schema; outside ones also
// have the same fields in the same places.
[[nodiscard]] std::string read_files(std::span<const DataFile* const> files,
                                     std::span<const Field> fields, int64_t rows);

// The first columns of outside files of one schema as they are, and the value of one of them.
[[nodiscard]] std::string outside_table(std::span<const std::string> paths, int columns,
                                        const std::string& options = {});
[[nodiscard]] std::string outside_value(OutsideColumn column, Type type);

struct WrittenField {
  Field field;
  std::string source;  // its column in the table being written
};

// Writes the rows of `table` to a new file, and returns the engine's statistics of it. The fields'
// names must differ in more than case. A dictionary would turn -0 into 0.
[[nodiscard]] std::string write_file(const std::string& table, std::span<const WrittenField> fields,
                                     const std::string& path, const WriteOptions& options,
                                     bool allow_dictionary);

}  // namespace tarn::sqlgen
