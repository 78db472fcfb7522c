// The files that a command line names. Each can be read more than once.
#pragma once

#include <cstdio>
#include <memory>
#include <span>

#include "import/read/byte_stream.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {

class Input {
 public:
  // A column that is in a folder's name, as in year=2024/.
  struct Key {
    std::string name;
    std::optional<std::string> value;
  };

  // "-" is standard input. That, or any other pipe, is first copied to a temporary file.
  explicit Input(const std::string& path, std::vector<Key> keys = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int64_t size() const { return size_; }

  [[nodiscard]] std::unique_ptr<Reader> open(const ReadOptions& options);

 private:
  [[nodiscard]] Bytes bytes() const;
  [[nodiscard]] FileFormat detect_format(const ReadOptions& options) const;
  [[nodiscard]] std::unique_ptr<Reader> open_format(const ReadOptions& options);
  template <typename Read>
  void spool(Read read);

  std::string name_;
  std::string path_;
  std::vector<Key> keys_;
  int64_t size_ = 0;
  std::string_view compression_;
  std::shared_ptr<std::FILE> spool_;
};

// By its extension, under that of any compression.
[[nodiscard]] std::optional<FileFormat> format_named_by(std::string_view path);

struct Inputs {
  std::vector<Input> files;
  std::vector<std::string> passed_over;  // in folders, for their extension
};

// A folder stands for the files in and below it, in order of name.
[[nodiscard]] Inputs find_inputs(std::span<const std::string> paths, bool takes_any_extension);

}  // namespace tarn::cli::importing
