// The files that `tarn import` reads.
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "base/bytes.h"
#include "common/json.h"
#include "harness.h"
#include "import/plan/encoder.h"
#include "import/read/csv.h"
#include "import/read/decoder.h"
#include "import/read/decompress.h"
#include "import/read/formats.h"
#include "output/csv_text.h"

namespace tarn::fuzz {
namespace {

using namespace cli::importing;

Bytes stream_of(std::string_view bytes) { return std::make_unique<MemoryStream>(bytes); }

// Each row as its line, its cells and whether it is bad. Together the rows are the whole text.
std::vector<std::string> split_csv(std::string_view text, Dialect dialect) {
  MemoryStream stream(text);
  CsvSplitter splitter(stream, dialect);
  std::vector<std::string> rows;
  for (Record record; splitter.next(record);) {
    require(take(text, record.raw));
    require(take(text, "\r\n") || take(text, "\n") || take(text, "\r") || text.empty());
    std::string& row = rows.emplace_back(std::to_string(record.line) + (record.fault ? '!' : ' '));
    for (const Cell& cell : record.cells) row.append(cell.text).push_back('\0');
  }
  require(text.empty());
  return rows;
}

// A byte for the dialect, and the text.
void check_csv(std::string_view input) {
  const unsigned choice = take_byte(input);
  const Dialect dialect{",\t \n"[choice % 4], "\"'\n\""[choice / 4 % 4], (choice & 16U) != 0,
                        (choice & 32U) != 0};
  const std::string text = "x\n" + std::string(input);
  std::vector<std::string> rows = split_csv(text, dialect);
  if (choice >= 0xF0) {  // slow: a longer first row puts the end of the first block within the text
    constexpr size_t kBlock = size_t{256} << 10U;
    const size_t before = std::hash<std::string>()(text) % text.size();
    std::vector<std::string> moved = split_csv(std::string(kBlock - before, 'x') + text, dialect);
    moved[0] = rows[0];
    require(moved == rows);
  }

  // What export writes is read back.
  std::string written = "x\n";
  std::string expected = is_utf8(input) ? "2 " : "2!";
  do {
    const std::string field = take_part(input);
    if (written.size() > 2) written += ',';
    cli::append_csv_field(written, field, ',', false);
    expected += field + '\0';
  } while (!input.empty());
  require(split_csv(written, {}).at(1) == expected);
}

Seeds csv_seeds() {
  return {"\0a, \"b\"\"\r\nc\" ,=\"007\"\r\n\"open,x\n"s, "\xF1\"a\\\"b\"\t\"c\\\\\"\r5\" disk\t\n",
          "\4'a''b',\xFF\0 c"s};
}

std::optional<std::string> decode_text(std::string_view bytes) {
  return attempt([&] { return Decoder(stream_of(bytes), "").read_up_to((4 * bytes.size()) + 1); });
}

void check_encoding(std::string_view input) {
  const auto text = decode_text(input);
  if (is_ascii(input) && !input.contains('\0')) require(text == input);
  if (text && !is_utf8(*text)) require(input.ends_with(*text));  // only UTF-8 passes unchecked
  // As Latin-1, in UTF-16.
  std::string wide = "\xFE\xFF";
  std::string expected;
  for (const unsigned char c : input) {
    wide += {'\0', static_cast<char>(c)};
    if (c >= 0x80) expected += static_cast<char>(0xC0U | (c >> 6U));
    expected += static_cast<char>(c >= 0x80 ? 0x80U | (c & 0x3FU) : c);
  }
  require(decode_text(wide) == expected);
}

std::string as_gzip(std::string_view plain) {
  std::string packed(plain.size() + 100, '\0');
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(plain.begin()),
                  .avail_in = static_cast<uInt>(plain.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  require(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END && deflateEnd(&stream) == Z_OK);
  return packed.substr(0, stream.total_out);
}

std::string as_zstd(std::string_view plain) {
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.begin(), plain.size(), 1));
  return packed;
}

std::optional<std::string> unpack(std::string_view bytes) {
  return attempt(
      [&] { return decompress(stream_of(bytes), compression_of(bytes))->read_up_to(20'000); });
}

void check_compression(std::string_view input) {
  std::ignore = unpack(input);
  const std::string plain(input.substr(0, 9000));
  const std::string packed = input.size() % 2 == 0 ? as_gzip(plain) : as_zstd(plain);
  require(unpack(packed + packed) == plain + plain);
  require(!unpack(packed + packed.substr(0, 1 + (plain.size() % (packed.size() - 1)))));
}

// Both passes of an import. It may be refused, but the second pass reads what the first has.
void import_rows(const std::function<std::unique_ptr<Reader>()>& open, const PlanOptions& options) {
  int64_t bad_rows = 0;
  const Listener listener{[](double) {}, [&](const Record&, const std::string&) { ++bad_rows; }};
  const auto survey = attempt([&] { return survey_file(*open(), 0, Nulls(), listener); });
  if (!survey || survey->rows == 0) return;
  const auto plan = attempt([&] { return make_plan({&*survey, 1}, options, std::nullopt); });
  if (!plan) return;
  bad_rows = 0;
  const std::unique_ptr<Reader> reader = open();
  Encoder encoder(*reader, *plan, 0, Nulls(), listener);
  const size_t columns = plan->files[0].size();
  CopyWriter out(CopyFormat::Text, columns);
  int64_t rows = 0;
  for (; encoder.add_row(out); ++rows) {
    require(is_utf8(out.bytes()) && !out.bytes().contains('\0'));
    require(std::cmp_equal(std::ranges::count(out.bytes(), '\t') + 1, columns));
    require(out.bytes().find_first_of("\r\n") == out.bytes().size() - 1);
    out.clear();
  }
  require(rows + bad_rows == survey->rows && reader->findings() == survey->findings);
}

std::pair<ReadOptions, PlanOptions> take_options(std::string_view& input) {
  const unsigned flags = take_byte(input);
  ReadOptions read{.has_header = (flags & 1U) == 0, .is_ragged = (flags & 2U) != 0};
  PlanOptions plan{.is_by_position = !read.has_header};
  if ((flags & 4U) != 0) read.footer_rows = flags / 128;
  if ((flags & 8U) != 0) plan.orders[""] = DateOrder::DayFirst;
  if ((flags & 16U) != 0) plan.marks[""] = DecimalMark::Comma;
  if ((flags & 32U) != 0 && read.has_header) read.header_row = 2;
  return {read, plan};
}

// A byte for the flags, and the file.
void check_separated(std::string_view input) {
  const auto [read, plan] = take_options(input);
  import_rows([&] { return read_separated([&] { return stream_of(input); }, read); }, plan);
}

Seeds separated_seeds() {
  return {"\0id,when,price,ok\n1,2024-03-04 09:05:00Z,\"$1,200.50\",yes\n2,NA,$3,no\n"s,
          "\0Report\n\nname;day;sum\na;13.04.2024;1,5\nb;01.02.2024;2,5\nc;;3\nTotal;;7\n"s,
          "\0t\tv\ns\tkg\n1:30\t1e3\n12:00:01\tinf\n"s,
          "\15sep=|\n1|03/04/24|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\n007|1/2/2024|\"a\\\"b\"\n"};
}

// A row that is taken has the values that a JSON library finds in it.
void check_json_rows(std::string_view input) {
  const auto open = [&] { return read_json(stream_of(input), {}); };
  import_rows(open, {});
  std::ignore = attempt([&] {
    const std::unique_ptr<Reader> reader = open();
    for (Record record; reader->next(record);) {
      if (record.fault) continue;
      const auto object = cli::parse_json(record.raw);
      // The library takes no NaN, Infinity, very large number or deep nesting.
      if (!object)
        require(record.raw.find_first_of("NIeE") != std::string::npos || record.raw.size() > 300);
      for (size_t i = 0; object && i < record.cells.size(); ++i) {
        const Cell& cell = record.cells[i];
        const cli::Json& expected = cli::member(*object, reader->fields()[i].label);
        require(cell.origin == Origin::JsonString
                    ? expected == cli::Json(std::string(cell.text))
                    : expected == cli::parse_json(cell.is_empty() ? "null" : cell.text));
      }
    }
    return true;
  });
}

Seeds json_row_seeds() {
  return {"{\"a\":1.50,\"b\":\"x\\n\\u00e9\"}\n{\"b\":null,\"c\":[true,{\"d\":NaN}]}\n",
          "[\n {\"t\": \"2024-03-04\", \"n\": -1e3},\n {\"t\": {}}\n]",
          "{\n\"a\": 1\n}\n{\"a\": false}"};
}

// Of parts that are not compressed.
std::string zip_of(std::initializer_list<std::pair<std::string, std::string>> parts) {
  const auto number = [](size_t value, size_t width) {
    return std::string(bytes_of(value), 0, width);
  };
  std::string files;
  std::string index;
  for (const auto& [name, content] : parts) {
    const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string facts = number(20, 6) + number(0, 4) + number(sum, 4) +
                              number(content.size(), 4) + number(content.size(), 4) +
                              number(name.size(), 4);
    index.append("PK\1\2\24\0"s)
        .append(facts)
        .append(10, '\0')
        .append(number(files.size(), 4) + name);
    files.append("PK\3\4").append(facts).append(name).append(content);
  }
  return files + index + "PK\5\6" + number(0, 4) + number(parts.size(), 2) +
         number(parts.size(), 2) + number(index.size(), 4) + number(files.size(), 6);
}

// A byte for the flags, and what is inside a sheet, the strings, the styles and the workbook. The
// zip file around them is sound, or its sums would stop nearly every input.
void check_xlsx(std::string_view input) {
  const auto [read, plan] = take_options(input);
  const auto root = [](const std::string& inside) { return "<x>" + inside + "</x>"; };
  const auto link = [](const std::string& type) {
    return "<Relationship Id='" + type + "' Type='/" + type + "' Target='" + type + ".xml'/>";
  };
  const std::string path = file_with(zip_of({
      {"worksheet.xml", root(take_part(input))},
      {"sharedStrings.xml", root(take_part(input))},
      {"styles.xml", root(take_part(input))},
      {"officeDocument.xml", root("<sheet name='a' id='worksheet'/>" + take_part(input))},
      {"_rels/.rels", root(link("officeDocument"))},
      {"_rels/officeDocument.xml.rels",
       root(link("worksheet") + link("styles") + link("sharedStrings") + take_part(input))},
  }));
  import_rows([&] { return read_xlsx(path, read); }, plan);
}

Seeds xlsx_seeds() {
  const std::string header = "\0<row><c t='s'><v>0</v></c><c t='inlineStr'><t>b</t></c></row>"s;
  const std::string strings = "\0<si><t>a_x000D_</t><rPh><t>g</t></rPh></si>\0"s;
  const auto with_format = [&](const std::string& code) {
    return header + "<row r='3'><c r='A3' s='1'><v>45000.5</v></c><c s='1'><v>12</v></c></row>" +
           strings + "<numFmts><numFmt numFmtId='164' formatCode='" + code +
           "'/></numFmts><cellXfs><xf numFmtId='14'/><xf numFmtId='164'/></cellXfs>";
  };
  return {
      with_format("[$-409]d\\-m h:mm"), with_format("000\\-00"),
      with_format("[h]:mm") + "\0<workbookPr date1904='1'/><sheet id='worksheet' state='hidden'/>"s,
      header + "<row><c t='b'><v>1</v></c><c><v>19.989999999999998</v></c></row>" +
          "<row><c r='B3'><v>2</v></c></row><row><c><f/></c></row><mergeCell ref='A2:A3'/>" +
          strings};
}

const Registration kFiles{
    {"csv", check_csv, csv_seeds},
    {"encoding", check_encoding,
     [] { return Seeds{"caf\xE9,\x80\n", "\xEF\xBB\xBFé", "a\0,\0b\0"s, "\xFF\xFE\0\0a\0\0\0"s}; }},
    {"compression", check_compression,
     [] { return Seeds{as_gzip("a,b\n1,2\n"), as_zstd("a,b\n1,2\n"), "BZh91AY&SY"}; }},
    {"separated", check_separated, separated_seeds},
    {"json_rows", check_json_rows, json_row_seeds},
    {"xlsx", check_xlsx, xlsx_seeds},
};

}  // namespace
}  // namespace tarn::fuzz
