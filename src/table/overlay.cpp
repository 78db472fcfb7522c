#include "table/overlay.h"

#include "pg/settings.h"
#include "table/file_series.h"
#include "table/generation.h"
#include "table/index_entries.h"
#include "table/key_order.h"
#include "table/new_files.h"
#include "table/overlays.h"
#include "table/row_cache.h"
#include "table/row_reader.h"

namespace tarn {
namespace {

// One file at a time is being written, which bounds the memory of a load.
std::weak_ptr<FileWriter> latest_writer;

const WriteOptions& options_of(const Overlay::Segment& segment) {
  static const WriteOptions kDefaults;
  return segment.load ? segment.load->options : kDefaults;
}

}  // namespace

std::shared_ptr<Batch> encode_pack(const RowPack& pack, TupleDesc descriptor,
                                   const RowEncoder& encoder) {
  std::shared_ptr<Batch> batch = encoder.new_batch();
  RowBuffer row(descriptor->natts);
  for (int64_t i = 0; i < pack.rows(); ++i) {
    pack.deform(i, descriptor, row.values(), row.nulls());
    encoder.append(*batch, row.values(), row.nulls());
  }
  return batch;
}

Overlay::Layout::Layout(TupleDesc source) : encoder(attributes_of(source)) {
  const pg::SwitchContext in_memory(memory.get());
  descriptor = pg::call(CreateTupleDescCopy, source);
}

Overlay::Overlay(Relation relation)
    : owner_(owner_of(relation)), is_temporary_(RelationUsesLocalBuffers(relation)) {}

size_t Overlay::buffered_bytes() const {
  if (!is_open_) return 0;
  const Segment& open = segments_.back();
  return open.pack ? open.pack->memory() : open.buffer->memory();
}

Overlay::Loading::Loading(Relation relation, Load load)
    : generation_(ensure_generation(relation).id) {
  outer_ =
      std::exchange(overlays::of(relation).load_, std::make_shared<const Load>(std::move(load)));
}

Overlay::Loading::~Loading() {
  if (Overlay* overlay = overlays::find(generation_)) overlay->load_ = outer_;
}

bool Overlay::Loading::write_the_rest() const {
  Overlay& overlay = *overlays::find(generation_);
  overlay.close_segment();
  overlay.write_all();
  return std::ranges::contains(overlay.segments_, overlay.load_, &Segment::load);
}

void Overlay::begin_write(Relation relation, CommandId command) {
  if (is_open_ && segments_.back().load != load_) close_segment();
  const SubTransactionId subtransaction = GetCurrentSubTransactionId();
  if (writes_.empty() || writes_.back().command != command ||
      writes_.back().subtransaction != subtransaction) {
    follow_layout(relation);
    const CommandId latest = writes_.empty() ? command : writes_.back().latest_command;
    writes_.push_back({rows_, command, std::max(latest, command), subtransaction});
  }
}

void Overlay::close_segment() {
  if (is_open_ && segments_.back().buffer) spill();
  is_open_ = false;
}

std::shared_ptr<const DataFile> Overlay::attach(Relation relation, DataFile file, int64_t rows,
                                                CommandId command) {
  begin_write(relation, command);
  close_segment();
  file.ids = RowIds(ids_.take(relation, rows));
  segments_.push_back({.ids = file.ids,
                       .first_row = rows_,
                       .writer = std::make_shared<FileWriter>(file),
                       .load = load_});
  rows_ += rows;
  return segments_.back().writer->finish();
}

RowId Overlay::insert(Relation relation, TupleTableSlot* slot, CommandId command) {
  begin_write(relation, command);
  const RowId id = ids_.next(relation);
  append(slot);
  Segment& open = segments_.back();
  open.ids.append({id, 1});
  ++rows_;

  if (open.pack && open.pack->rows() >= settings::inline_rows()) make_columnar();
  if (open.buffer && is_full(*open.buffer, options_of(open))) {
    spill();
    is_bulk_ = true;
  }
  return id;
}

// A segment never spans a change of columns, which a savepoint could undo.
void Overlay::follow_layout(Relation relation) {
  if (layout_ && layout_->descriptor->natts == relation->rd_att->natts &&
      layout_->encoder.attributes() == attributes_of(relation->rd_att)) {
    return;
  }
  close_segment();
  layout_ = std::make_unique<Layout>(relation->rd_att);
}

void Overlay::append(TupleTableSlot* slot) {
  if (!is_open_) {
    segments_.push_back(
        is_bulk_ || load_
            ? Segment{.first_row = rows_, .buffer = layout_->encoder.new_batch(), .load = load_}
            : Segment{.first_row = rows_, .pack = std::make_shared<RowPack>()});
    is_open_ = true;
  }
  const Segment& open = segments_.back();
  if (open.pack) {
    open.pack->append(slot);
  } else {
    pg::call(slot_getallattrs, slot);
    layout_->encoder.append(*open.buffer, slot->tts_values, slot->tts_isnull);
  }
}

void Overlay::make_columnar() {
  Segment& open = segments_.back();
  open.buffer = encode_pack(*open.pack, layout_->descriptor, layout_->encoder);
  open.pack.reset();
}

std::shared_ptr<FileWriter> Overlay::start_file(std::shared_ptr<const Batch> rows,
                                                const Segment& segment) const {
  if (const auto previous = latest_writer.lock()) previous->finish();
  const auto reserve = [&] {
    if (is_temporary_) return new_files::reserve_temporary();
    const bool is_partitioned = !catalog::placement_of(owner_).partition_keys.empty();
    return is_partitioned ? new_files::reserve_scratch() : new_files::reserve(owner_);
  };
  auto writer = std::make_shared<FileWriter>(std::move(rows), DataFile{.ids = segment.ids},
                                             reserve(), options_of(segment));
  latest_writer = writer;
  return writer;
}

void Overlay::spill() {
  if (!is_open_) return;
  Segment& open = segments_.back();
  if (open.pack) make_columnar();
  open.writer = start_file(open.buffer, open);
  open.buffer.reset();
  is_open_ = false;
}

void Overlay::write_all() {
  spill();
  if (const auto writer = latest_writer.lock()) writer->finish();
}

// In descending order, since they are nearly always the last.
std::vector<Run> Overlay::rows_since(CommandId command) const {
  std::vector<Run> runs;
  for (int64_t end = rows_; const Write& write : std::views::reverse(writes_)) {
    if (write.latest_command < command) break;
    if (write.command >= command) runs.push_back({write.first_row, end - write.first_row});
    end = write.first_row;
  }
  return runs;
}

const Overlay::Segment* Overlay::segment_of(RowId id) const {
  // The last segment is empty if its first row failed.
  const auto found = std::ranges::upper_bound(segments_, id, {}, [](const Segment& segment) {
    return segment.ids.size() > 0 ? segment.ids.end() : INT64_MAX;
  });
  return found != segments_.end() && found->ids.position_of(id) ? &*found : nullptr;
}

std::optional<CommandId> Overlay::inserted_since(RowId id, CommandId command) const {
  const Segment& segment = *segment_of(id);
  const auto after = std::ranges::upper_bound(
      writes_, segment.first_row + *segment.ids.position_of(id), {}, &Write::first_row);
  if (after == writes_.begin() || (after - 1)->command < command) return std::nullopt;
  return (after - 1)->command;
}

void Overlay::read(Relation relation, RowId id, Datum* values, bool* nulls) {
  if (std::exchange(layout_command_, GetCurrentCommandId(false)) != layout_command_) {
    follow_layout(relation);
  }
  const Segment& segment = *segment_of(id);
  const int64_t position = *segment.ids.position_of(id);
  if (segment.pack) {
    segment.pack->deform(position, relation->rd_att, values, nulls);
  } else if (segment.buffer) {
    std::fill_n(nulls, relation->rd_att->natts, true);
    layout_->encoder.read(*segment.buffer, position, values, nulls);
  } else {
    row_cache::read(segment.writer->finish(), position, relation->rd_att, values, nulls);
  }
}

std::vector<Piece> Overlay::pieces_before(CommandId command, IdSet& hidden) {
  const std::vector<Run> later = rows_since(command);
  std::vector<Piece> pieces;
  for (const Segment& segment : segments_) {
    for (const Run& run : later) {
      const int64_t first = std::max<int64_t>(run.first - segment.first_row, 0);
      const int64_t end = std::min(run.end() - segment.first_row, segment.ids.size());
      if (first < end) hidden.add(segment.ids.at(Run{first, end - first}));
    }
    if (hidden.count_in(segment.ids) == segment.ids.size()) continue;
    Piece piece{.ids = segment.ids};
    if (segment.buffer) {
      spill();
      is_bulk_ = false;  // a transaction that reads between its writes would make a file of each
    }
    if (segment.pack) {
      piece.rows = segment.pack;
    } else {
      piece.rows = segment.writer->finish();
    }
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

void Overlay::rewrite_without_aborted_rows(Relation relation, Segment& segment) {
  const Piece piece{.rows = segment.writer->finish()};
  const RowEncoder encoder(attributes_of(relation->rd_att));
  const std::shared_ptr<Batch> kept = encoder.new_batch();
  RowReader reader(relation->rd_att, encoder.attributes());
  RowBuffer row(relation->rd_att->natts);
  for (int64_t position = 0; position < segment.ids.size(); ++position) {
    reader.read(piece, position, row.values(), row.nulls());
    encoder.append(*kept, row.values(), row.nulls());
  }
  std::exchange(segment.writer, start_file(kept, segment))->discard();
}

std::vector<Overlay::Segment> Overlay::regrouped(Relation relation,
                                                 const catalog::Placement& placement,
                                                 std::span<const Segment> group, bool is_pinned) {
  Rewrite rewrite{relation, {}, options_of(group.front())};
  RowIds ids;
  for (const Segment& segment : group) {
    rewrite.pieces.push_back({segment.ids, segment.writer->finish()});
    for (const Run& run : segment.ids.runs()) ids.append(run);
  }
  std::optional<IndexEntries> entries;
  const bool has_index = relation->rd_rel->relhasindex;
  const bool sorts = !placement.sort_key.empty() && !is_pinned &&
                     (!has_index || entries.emplace(relation).can_be_added()) &&
                     !is_in_key_order(relation, rewrite.pieces);
  if (!sorts && placement.partition_keys.empty()) return {std::from_range, group};

  if (!has_index && !is_pinned) {
    rewrite.new_ids = ids;
  } else if (sorts) {
    rewrite.new_ids = RowIds(ids_.take(relation, ids.size()));
    rewrite.on_new_id = [&](RowId id, const TupleTableSlot* row) { entries->add(id, row); };
    pg::call(CommandCounterIncrement);  // so that their claim can be removed
  }
  std::vector<Segment> segments;
  for (auto& writer : rewrite_rows(std::move(rewrite))) {
    segments.push_back(
        {.ids = writer->finish()->ids, .writer = writer, .load = group.front().load});
  }
  return segments;
}

// The files that this leaves out go with the transaction.
void Overlay::regroup(Relation relation, const catalog::Placement& placement) {
  const IdSet mentioned = deletes_.mentioned();
  const auto is_pinned = [&](const Segment& each) { return mentioned.count_in(each.ids) > 0; };
  const auto go_together = [&](const Segment& a, const Segment& b) {
    return a.writer && b.writer && a.load == b.load &&
           (placement.sort_key.empty() || is_pinned(a) == is_pinned(b));
  };
  std::vector<Segment> segments;
  for (const auto group : segments_ | std::views::chunk_by(go_together)) {
    const Segment& first = group.front();
    if (first.writer && !(first.load && first.load->is_arranged)) {
      segments.append_range(
          regrouped(relation, placement, group, std::ranges::any_of(group, is_pinned)));
    } else {
      segments.append_range(group);
    }
  }
  segments_ = std::move(segments);
}

void Overlay::settle(Relation relation) {
  ids_.return_unused(relation);
  if (is_open_ && segments_.back().buffer) spill();
  // The last few rows of a load belong with the rest.
  if (!is_temporary_ &&
      std::ranges::any_of(segments_, [](auto& s) { return s.writer != nullptr; })) {
    spill();
    const catalog::Placement placement = catalog::placement_of(owner_);
    if (!placement.partition_keys.empty() || !placement.sort_key.empty()) {
      regroup(relation, placement);
    }
  }
  for (Segment& segment : segments_) {
    if (!segment.writer) continue;
    if (segment.writer->finish()->rows() > segment.ids.size() && !is_temporary_) {
      rewrite_without_aborted_rows(relation, segment);
    }
    const std::string& path = segment.writer->finish()->path;
    if (RelationIsPermanent(relation)) new_files::log(path);
  }
}

void Overlay::roll_back(SubTransactionId subtransaction) noexcept {
  ids_.roll_back(subtransaction);
  deletes_.roll_back(subtransaction);
  layout_command_ = InvalidCommandId;
  int64_t kept = rows_;
  for (; !writes_.empty() && writes_.back().subtransaction >= subtransaction; writes_.pop_back()) {
    kept = writes_.back().first_row;
    is_bulk_ = false;
  }
  truncate(kept);
}

void Overlay::commit() noexcept {
  writes_.clear();
  deletes_.commit();
  roll_back(TopSubTransactionId);
  is_bulk_ = false;
}

void Overlay::truncate(int64_t rows) noexcept {
  while (!segments_.empty() && rows_ - segments_.back().ids.size() >= rows) {
    if (segments_.back().writer) segments_.back().writer->discard();
    rows_ -= segments_.back().ids.size();
    segments_.pop_back();
    is_open_ = false;
  }
  if (rows_ == rows) return;
  Segment& last = segments_.back();
  last.ids.truncate(last.ids.size() - (rows_ - rows));
  if (last.pack) last.pack->truncate(last.ids.size());
  if (last.buffer) last.buffer->truncate(last.ids.size());
  rows_ = rows;
}

}  // namespace tarn
