#include "publishing/copies.h"

#include "convert/encoding.h"
#include "pg/relation.h"
#include "pg/scopes.h"
#include "publishing/far_instants.h"
#include "table/file_writer.h"
#include "table/table_scan.h"

namespace tarn::publishing {
namespace {

class ColumnCopier {
 public:
  // The places are those of its fields in the batch.
  ColumnCopier(const PublishedColumn& column, int number, size_t place,
               std::optional<size_t> text_place)
      : column_(&column), index_(number - 1), place_(place), text_place_(text_place) {
    bool is_varlena = false;
    pg::call(getTypeOutputInfo, column.codec.shape.type, &printer_, &is_varlena);
  }

  void append(const TupleTableSlot* row, Block& block) const {
    Column& values = block.values[place_];
    const Datum value = row->tts_values[index_];
    std::optional<std::string> text;
    if (row->tts_isnull[index_]) {
      values.append_null();
    } else if (column_->is_printed()) {
      values.append_string(print(value));
    } else {
      encode(value, values, block.exact[place_]);
      if (values.is_null(block.rows)) text = print(value);
    }
    if (text) {
      block.values[text_place_.value()].append_string(*text);
    } else if (text_place_) {
      block.values[*text_place_].append_null();
    }
  }

 private:
  // As NULL, if readers cannot have it.
  void encode(Datum value, Column& values, Column& exact) const {
    const Codec& codec = column_->codec;
    const std::optional<Datum> readable =
        codec.type.kind == Kind::TimestampTz ? without_far_instants(value, codec.type) : value;
    if (readable) {
      codec.encode(*readable, values, exact);
      exact.resize(0);
    } else {
      values.append_null();
    }
  }

  [[nodiscard]] std::string print(Datum value) const {
    const std::string_view text = pg::call(OidOutputFunctionCall, printer_, value);
    if (auto readable = to_utf8(text)) return std::move(*readable);
    return "\\x" + ascii_lower(to_hex(text));
  }

  const PublishedColumn* column_;
  int index_;
  size_t place_;
  std::optional<size_t> text_place_;
  Oid printer_ = InvalidOid;
};

}  // namespace

std::shared_ptr<const DataFile> write_copy(Relation part, const Layout& layout,
                                           const std::shared_ptr<const DataFile>& file,
                                           const new_files::Destination& destination) {
  std::vector<Field> fields = layout.columns().fields();
  std::vector<ColumnCopier> copiers;
  for (const auto& [column, number] :
       std::views::zip(layout.columns().all(), layout.attribute_numbers())) {
    const auto stored = file->columns.find(number);
    const bool has_text = stored != file->columns.end() && (stored->second.stats.has_irregular ||
                                                            may_have_far_instants(stored->second));
    copiers.emplace_back(column, number, copiers.size(),
                         has_text ? std::optional(fields.size()) : std::nullopt);
    if (has_text) fields.push_back(layout.columns().text_field(column));
  }

  const auto rows = std::make_shared<Batch>(std::move(fields));
  const pg::NeutralSettings settings;
  const pg::Arena scratch;
  const pg::VirtualSlot row(part->rd_att);
  for (TableScan scan(part->rd_id, {{file->ids, file}}); scan.advance(true);) {
    pg::check_for_interrupts();
    scan.read(row.get());
    const auto in_scratch = scratch.reuse();
    rows->append_row([&](Block& block) {
      for (const ColumnCopier& copier : copiers) copier.append(row.get(), block);
      return size_t{0};  // nothing is cut by size
    });
  }
  return FileWriter(rows, {.ids = file->ids}, destination, {}).finish();
}

}  // namespace tarn::publishing
