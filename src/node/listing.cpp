#include "node/listing.h"

#include "node/wire.h"
#include "pg/uuid.h"

#include "table/table_scan.h"

namespace tarn::node {
namespace {

constexpr size_t kMostTablesRemembered = 256;

struct FileChanges {
  std::string token;
  std::string kept_ids;  // an IdSet, of the ids of files that the node knows
  std::vector<DataFile> added;

  void fields(this auto& self, auto& wire) { wire(self.token, self.kept_ids, self.added); }
};

struct OtherFile {
  RowIds ids;
  DataFile file;

  void fields(this auto& self, auto& wire) { wire(self.ids, self.file); }
};

struct ListingMessage {
  ColumnDescriptions columns;
  ColumnEstimates estimates;
  bool are_files_the_same = false;
  std::optional<FileChanges> changes;  // neither for a table without committed files
  std::vector<OtherFile> other_files;
  RowIds inlined_ids;
  std::string inlined_rows;
  std::string hidden;

  void fields(this auto& self, auto& wire) {
    wire(self.columns, self.estimates, self.are_files_the_same, self.changes, self.other_files,
         self.inlined_ids, self.inlined_rows, self.hidden);
  }
};

// Nobody may see the values of a dropped column any more.
DataFile as_sent(DataFile file, TupleDesc descriptor) {
  for (auto& [number, column] : file.columns) {
    if (number > descriptor->natts || TupleDescAttr(descriptor, number - 1)->attisdropped)
      column.stats.min = column.stats.max = std::nullopt;
  }
  return file;
}

void add_committed_files(ListingMessage& message, Relation table,
                         const std::shared_ptr<const FileSet>& files, const std::string& token) {
  struct Sent {
    std::string token;
    std::weak_ptr<const FileSet> files;
    IdSet ids;
  };
  static std::map<Oid, Sent> sent_by_table;
  if (files->files().empty()) return;
  if (sent_by_table.size() > kMostTablesRemembered) sent_by_table.clear();
  Sent& sent = sent_by_table[table->rd_id];
  if (sent.token != token) sent = {};
  message.are_files_the_same = sent.files.lock() == files;
  if (message.are_files_the_same) return;
  Sent now{pg::new_uuid(), files};
  FileChanges& changes = message.changes.emplace(now.token);
  for (const auto& file : files->files()) {
    now.ids.add(file->id);
    if (!sent.ids.contains(file->id)) changes.added.push_back(as_sent(*file, table->rd_att));
  }
  changes.kept_ids = now.ids.among(sent.ids).serialize();
  sent = std::move(now);
}

// As one pack of the visible rows in today's columns, so that it holds no deleted or dropped value.
void add_inlined_rows(ListingMessage& message, Relation table, std::vector<Piece> packs) {
  RowPack all;
  const pg::VirtualSlot row(table->rd_att);
  for (TableScan scan(table->rd_id, std::move(packs)); scan.advance(true);) {
    pg::check_for_interrupts();
    scan.read(row.get());
    for (size_t i = 0; i < message.columns.size(); ++i)
      row->tts_isnull[i] |= message.columns[i].is_dropped();
    all.append(row.get());
    message.inlined_ids.append({scan.id(), 1});
  }
  message.inlined_rows = all.serialize({0, all.rows()});
}

void require_shared(const DataFile& file, Relation table) {
  if (file.path.contains(id_of(table->rd_id))) return;
  throw Error(
      sqlstate::kFeatureNotSupported,
      fmt("a compute node cannot read these rows of table \"{}\"", pg::relation_name(table)),
      "They are from before a change of its columns' types, or not yet in its storage.",
      "Do that on the catalog server.");
}

std::shared_ptr<const FileSet> apply(FileChanges changes, const FileSet& before) {
  const IdSet kept = IdSet::deserialize(changes.kept_ids);
  FileSet::Files files = before.files();
  std::erase_if(files, [&](const auto& file) { return !kept.contains(file->id); });
  if (std::ssize(files) != kept.size()) fail_malformed();
  for (DataFile& file : changes.added)
    files.push_back(std::make_shared<const DataFile>(std::move(file)));
  return std::make_shared<const FileSet>(std::move(files));
}

}  // namespace

std::string encode_listing(Relation table, const Contents& contents, const std::string& token) {
  ListingMessage message{describe_columns(table), analyzed_columns(table)};
  IdSet hidden;
  hidden.add(*contents.hidden);
  std::vector<Piece> packs;
  for (const Piece& piece : contents.others) {
    if (piece.file() == nullptr) {
      packs.push_back(piece);
      continue;
    }
    require_shared(*piece.file(), table);
    message.other_files.emplace_back(piece.ids, as_sent(*piece.file(), table->rd_att));
    if (piece.hidden) hidden.add(piece.hidden->among(piece.ids));
  }
  message.hidden = hidden.serialize();
  add_inlined_rows(message, table, std::move(packs));
  add_committed_files(message, table, contents.committed, token);
  return encode(message);
}

std::string ListingDecoder::token_of(const std::string& table_id) {
  if (known_.size() > kMostTablesRemembered) known_.clear();
  return known_[table_id].token;
}

Listing ListingDecoder::decode(const std::string& table_id, std::string_view bytes) {
  auto message = node::decode<ListingMessage>(bytes);
  Listing listing{std::move(message.columns), std::move(message.estimates)};
  Contents& contents = listing.contents;
  Known& known = known_[table_id];
  if (message.changes) {
    const std::string token = message.changes->token;
    known = {token, apply(std::move(*message.changes), *known.files)};
  }
  if (message.changes || message.are_files_the_same) contents.committed = known.files;
  contents.hidden = std::make_shared<const IdSet>(IdSet::deserialize(message.hidden));
  for (auto& [ids, file] : message.other_files) {
    const bool hides = contents.hidden->count_in(ids) > 0;
    contents.others.emplace_back(std::move(ids), std::make_shared<const DataFile>(std::move(file)),
                                 hides ? contents.hidden : nullptr);
  }
  if (message.inlined_ids.size() > 0) {
    contents.others.emplace_back(std::move(message.inlined_ids),
                                 std::make_shared<const RowPack>(message.inlined_rows));
  }
  const FileSet& files = *contents.committed;
  listing.rows = files.rows() - contents.hidden->among(files.ids()).size();
  for (const Piece& piece : contents.others) listing.rows += piece.ids.size() - piece.hidden_rows();
  return listing;
}

}  // namespace tarn::node
