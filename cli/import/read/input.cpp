#include "import/read/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/format.h"
#include "base/text.h"
#include "import/read/decoder.h"
#include "import/read/decompress.h"
#include "import/read/formats.h"
#include "import/values/words.h"
#include "storage/local_file.h"
#include "storage/uri.h"

namespace tarn::cli::importing {
namespace {

namespace fs = std::filesystem;

// It stops at the size that the file first had, so each pass over a growing log sees the same.
class FileStream : public ByteStream {
 public:
  FileStream(const std::string& path, int64_t size) : file_(path, O_RDONLY), size_(size) {}

  size_t read(std::span<char> bytes) override {
    const size_t count = std::min<size_t>(bytes.size(), size_ - position_);
    file_.read_at(position_, bytes.first(count));
    position_ += static_cast<int64_t>(count);
    return count;
  }
  [[nodiscard]] double progress() const override {
    return static_cast<double>(position_) / static_cast<double>(std::max<int64_t>(size_, 1));
  }

 private:
  storage::LocalFile file_;
  int64_t size_;
  int64_t position_ = 0;
};

// Puts the keys before each row, but for those that the file has too.
class KeyedReader : public Reader {
 public:
  KeyedReader(std::unique_ptr<Reader> inner, std::span<const Input::Key> keys)
      : inner_(std::move(inner)) {
    for (const Input::Key& key : keys) {
      if (std::ranges::contains(inner_->fields(), key.name, &FileField::label)) continue;
      fields_.push_back({key.name});
      cells_.push_back(key.value ? Cell{*key.value, Origin::Bare} : Cell{});
    }
    follow_fields();
  }

  bool next(Record& record) override {
    if (!inner_->next(record)) return false;
    follow_fields();
    record.cells.insert(record.cells.begin(), cells_.begin(), cells_.end());
    if (record.fault && record.fault->field) *record.fault->field += cells_.size();
    return true;
  }
  [[nodiscard]] double progress() const override { return inner_->progress(); }
  [[nodiscard]] std::vector<std::string> findings() const override { return inner_->findings(); }
  [[nodiscard]] bool may_have_decimal_commas() const override {
    return inner_->may_have_decimal_commas();
  }

 private:
  void follow_fields() {
    fields_.append_range(std::span(inner_->fields()).subspan(fields_.size() - cells_.size()));
  }

  std::unique_ptr<Reader> inner_;
  std::vector<Cell> cells_;
};

std::vector<Input::Key> keys_in(const fs::path& folders) {
  std::vector<Input::Key> keys;
  for (const std::string folder : folders) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const auto decode = [](const std::string& text) {
      return escape_invalid(storage::percent_decode(text));
    };
    Input::Key& key = keys.emplace_back(decode(folder.substr(0, equals)));
    key.value = decode(folder.substr(equals + 1));
    if (key.value == "__HIVE_DEFAULT_PARTITION__") key.value.reset();
  }
  return keys;
}

void add_folder(const fs::path& folder, bool takes_any_extension, Inputs& inputs) {
  std::vector<fs::path> paths;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    // Hidden files, Spark's _SUCCESS, and the locks of Excel and LibreOffice.
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name.starts_with('_') || name.starts_with("~$")) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && (takes_any_extension || format_named_by(name))) {
      paths.push_back(entry->path());
    } else if (!entry->is_directory() || entry->is_symlink()) {
      inputs.passed_over.push_back(entry->path());
    }
  }
  if (paths.empty()) {
    refuse(fmt("{} has no file to import", folder.string()),
           "With --format, files of any extension are taken.");
  }
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    inputs.files.emplace_back(path, keys_in(path.parent_path().lexically_relative(folder)));
  }
}

}  // namespace

Input::Input(const std::string& path, std::vector<Key> keys)
    : name_(path == "-" ? "standard input" : path), path_(path), keys_(std::move(keys)) {
  if (path == "-") {
    spool([](std::span<char> bytes) {
      const size_t count = std::fread(bytes.data(), 1, bytes.size(), stdin);
      if (std::ferror(stdin) != 0) storage::fail("read", "standard input");
      return count;
    });
    return;
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!file) storage::fail("open", path);
  if (fs::is_regular_file(path)) {
    path_ = fs::absolute(path);  // which the engine cannot take for a URL or a home folder
    size_ = static_cast<int64_t>(fs::file_size(path));
    return;
  }
  spool([&](std::span<char> bytes) {
    const size_t count = std::fread(bytes.data(), 1, bytes.size(), file.get());
    if (std::ferror(file.get()) != 0) storage::fail("read", path);
    return count;
  });
}

// The file has no name, so nothing is left behind however the command ends.
template <typename Read>
void Input::spool(Read read) {
  std::string path = fs::temp_directory_path() / "tarn-import-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) storage::fail("create", path);
  unlink(path.c_str());
  const std::shared_ptr<std::FILE> file(fdopen(descriptor, "wb"), std::fclose);
  int64_t size = 0;
  std::string block(size_t{1} << 20U, '\0');
  for (size_t count = 0; (count = read(block)) > 0; size += static_cast<int64_t>(count)) {
    if (std::fwrite(block.data(), 1, count, file.get()) == count && std::fflush(file.get()) == 0) {
      continue;
    }
    refuse(fmt("could not copy {} to a temporary file: {}", name_, std::strerror(errno)),
           "Point TMPDIR at a disk with room for it.");
  }
  spool_ = file;
  path_ = fmt("/proc/self/fd/{}", descriptor);
  size_ = size;
}

Bytes Input::bytes() const {
  return decompress(std::make_unique<FileStream>(path_, size_), compression_);
}

FileFormat Input::detect_format(const ReadOptions& options) const {
  const std::string head = bytes()->read_up_to(8);
  if (head.starts_with("PAR1\x15") || head.starts_with("PARE")) return FileFormat::Parquet;
  if (head.starts_with("PK\3\4")) return FileFormat::Xlsx;
  if (head.starts_with("\xD0\xCF\x11\xE0")) {
    refuse("it is an old Excel file, or has a password", "Save it as xlsx or CSV, without one.");
  }
  const std::optional<FileFormat> named = format_named_by(name_);
  if (named && named != FileFormat::Csv && named != FileFormat::Tsv) return *named;
  if (head.starts_with("PAR1") &&
      !std::ranges::all_of(head, [](char c) { return c >= '\t' && c < 127; })) {
    return FileFormat::Parquet;
  }
  std::string text = Decoder(bytes(), options.encoding).read_up_to(256);
  std::erase_if(text, [](char c) { return std::string_view(" \t\r\n").contains(c); });
  const bool is_json = text.starts_with("{\"") || text.starts_with("[{") || text.starts_with("{}");
  return is_json ? FileFormat::Json : FileFormat::Csv;
}

std::unique_ptr<Reader> Input::open_format(const ReadOptions& options) {
  compression_ = compression_of(FileStream(path_, size_).read_up_to(16));
  const FileFormat format = options.format ? *options.format : detect_format(options);
  if (format == FileFormat::Json) return read_json(bytes(), options);
  if (format == FileFormat::Csv || format == FileFormat::Tsv) {
    return read_separated([&] { return bytes(); }, options);
  }
  if (!compression_.empty()) {  // these are read out of order
    spool([plain = bytes()](std::span<char> block) { return plain->read(block); });
  }
  return format == FileFormat::Xlsx ? read_xlsx(path_, options) : read_parquet(path_);
}

std::unique_ptr<Reader> Input::open(const ReadOptions& options) {
  std::unique_ptr<Reader> reader = open_format(options);
  return keys_.empty() ? std::move(reader)
                       : std::make_unique<KeyedReader>(std::move(reader), keys_);
}

std::optional<FileFormat> format_named_by(std::string_view path) {
  using enum FileFormat;
  constexpr auto kExtensions = std::to_array<std::pair<std::string_view, FileFormat>>({
      {".csv", Csv},
      {".tsv", Tsv},
      {".tab", Tsv},
      {".json", Json},
      {".jsonl", Json},
      {".ndjson", Json},
      {".parquet", Parquet},
      {".xlsx", Xlsx},
      {".xlsm", Xlsx},
  });
  fs::path name = ascii_lower(std::string(path));
  if (name.extension() == ".gz" || name.extension() == ".zst") name.replace_extension();
  for (const auto& [extension, format] : kExtensions) {
    if (name.extension() == extension) return format;
  }
  return std::nullopt;
}

Inputs find_inputs(std::span<const std::string> paths, bool takes_any_extension) {
  Inputs inputs;
  for (const std::string& path : paths) {
    if (std::error_code unseen; path != "-" && fs::is_directory(path, unseen)) {
      add_folder(path, takes_any_extension, inputs);
    } else {
      inputs.files.emplace_back(path);
    }
  }
  return inputs;
}

}  // namespace tarn::cli::importing
