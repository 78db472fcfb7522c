// Parquet, through the engine and with the types that metastore.add_table would give it.
//
// Values are handed on as text that loses nothing, so that they meet the same checks as any other.
#include <poll.h>

#include "base/format.h"
#include "base/text.h"
#include "engine/stream.h"
#include "import/read/formats.h"
#include "outside/schema.h"
#include "sqlgen/parquet.h"

namespace tarn::cli::importing {
namespace {

std::string scalar_type_name(const outside::Field& field) {
  switch (field.type.kind) {
    case Kind::Boolean:
      return "boolean";
    case Kind::Int16:
      return "smallint";
    case Kind::Int32:
      return "integer";
    case Kind::Int64:
      return "bigint";
    case Kind::Float32:
      return "real";
    case Kind::Float64:
      return "double precision";
    case Kind::Decimal:
      return fmt("numeric({},{})", field.type.precision, field.type.scale);
    case Kind::NumericText:
      return "numeric";
    case Kind::Date:
      return "date";
    case Kind::Time:
      return "time";
    case Kind::Timestamp:
      return "timestamp";
    case Kind::TimestampTz:
      return "timestamptz";
    case Kind::Uuid:
      return "uuid";
    case Kind::Interval:
      return "interval";
    case Kind::Text:
      return field.catalog_type.contains("timetz") ? "timetz" : "text";
    case Kind::Json:
      return "jsonb";
    case Kind::Blob:
      return "bytea";
  }
  std::unreachable();
}

// Engine SQL for a value's text as PostgreSQL reads it.
std::string scalar_text(const std::string& value, Kind kind) {
  const auto with_era = [&](const std::string& text) {
    return fmt(R"(CASE WHEN {0} >= DATE '0001-01-01' THEN {1} )"
               R"(ELSE regexp_replace({1}, ' \(BC\)(.*)', '\1 BC') END)",
               kind == Kind::TimestampTz ? fmt("make_timestamp(epoch_us({}))", value) : value,
               text);
  };
  switch (kind) {
    case Kind::Date:
    case Kind::Timestamp:
      return with_era(fmt("({})::VARCHAR", value));
    case Kind::TimestampTz:
      return fmt("CASE WHEN isfinite({0}) THEN {1} ELSE ({0})::VARCHAR END", value,
                 with_era(fmt("make_timestamp(epoch_us({}))::VARCHAR || '+00'", value)));
    case Kind::Interval:
      return fmt("({0}).months || ' months ' || ({0}).days || ' days ' || ({0}).micros || ' us'",
                 value);
    case Kind::Blob:
      return fmt("'\\x' || hex({})", value);
    default:
      return fmt("({})::VARCHAR", value);
  }
}

std::string column_text(const outside::Field& field) {
  const std::string value = sqlgen::outside_value(field.source, field.type);
  if (!field.type.is_list) return scalar_text(value, field.type.kind);
  return fmt(
      R"(CASE WHEN len({0}) = 0 THEN '{{}}' ELSE '{{' || array_to_string(list_transform({0}, )"
      R"(lambda e: coalesce('"' || replace(replace({1}, '\', '\\'), '"', '\"') || '"', )"
      R"('NULL')), ',') || '}}' END)",
      value, scalar_text("e", field.type.kind));
}

Origin origin_of(const ColumnType& type) {
  if (type.is_number()) return Origin::Number;
  return type.family == Family::Jsonb ? Origin::Json : Origin::Text;
}

void wait_until_readable(int descriptor) {
  pollfd wanted{descriptor, POLLIN, 0};
  poll(&wanted, 1, -1);
}

class ParquetReader : public Reader {
 public:
  explicit ParquetReader(const std::string& path)
      : database_(std::make_shared<engine::Database>(engine::Limits{int64_t{2} << 30U}, "")),
        file_{path, path, std::bind_front(&ParquetReader::run, this)} {
    const std::vector<outside::Field> columns = outside::read_schema(file_);
    for (const outside::Field& column : columns) {
      const ColumnType type =
          ColumnType::named(scalar_type_name(column) + (column.type.is_list ? "[]" : ""));
      fields_.push_back({column.name, type});
      origins_.push_back(origin_of(type));
    }
    file_.query(fmt("SELECT num_rows FROM parquet_file_metadata({})", sqlgen::path_literal(path)),
                [&](const engine::Chunk& chunk, size_t row) { rows_ = chunk[0].at<int64_t>(row); });
    stream_.emplace(database_,
                    fmt("SELECT {} FROM {}", join(columns, ", ", column_text),
                        sqlgen::outside_table({&path, 1}, static_cast<int>(columns.size()))),
                    wait_until_readable);
  }

  bool next(Record& record) override {
    if (in_chunk_ == chunk_.rows() && !fetch()) return false;
    record.line = ++read_;
    record.fault.reset();
    record.cells.resize(fields_.size());
    for (size_t i = 0; i < fields_.size(); ++i) {
      const engine::Vector& values = chunk_[i];
      record.cells[i] =
          values.is_null(in_chunk_) ? Cell{} : Cell{values.string(in_chunk_), origins_[i]};
    }
    ++in_chunk_;
    return true;
  }

  [[nodiscard]] double progress() const override {
    return static_cast<double>(read_) / static_cast<double>(std::max<int64_t>(rows_, 1));
  }

  [[nodiscard]] std::vector<std::string> findings() const override { return {"Parquet"}; }

 private:
  void run(const std::string& sql, const outside::File::Consume& consume) {
    engine::Connection(*database_).run(sql, [&](const engine::Chunk& chunk) {
      for (size_t row = 0; row < chunk.rows(); ++row) consume(chunk, row);
    });
  }

  bool fetch() try {
    std::optional<engine::Chunk> chunk = stream_->next();
    if (!chunk) return false;
    chunk_ = std::move(*chunk);
    in_chunk_ = 0;
    return true;
  } catch (const engine::EngineError& error) {
    refuse(fmt("its rows cannot be read: {}", error.detail().substr(0, error.detail().find('\n'))));
  }

  std::shared_ptr<engine::Database> database_;
  outside::File file_;
  std::vector<Origin> origins_;
  std::optional<engine::Stream> stream_;
  engine::Chunk chunk_;
  size_t in_chunk_ = 0;
  int64_t rows_ = 0;
  int64_t read_ = 0;
};

}  // namespace

std::unique_ptr<Reader> read_parquet(const std::string& path) {
  return std::make_unique<ParquetReader>(path);
}

}  // namespace tarn::cli::importing
