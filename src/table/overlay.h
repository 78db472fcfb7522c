// The changes that this backend has made to one generation and not yet published.
//
// Rows form one sequence, cut into segments. The last may be open: a pack of tuples while the write
// is small, a columnar buffer after that. A full buffer becomes a file that only the overlay knows.
// Each row keeps the command and subtransaction that wrote it, so reads never flush anything, and
// the rows of an aborted subtransaction are always the end of the sequence.
//
// The files of a table with Hive keys are only scratch files, which the commit regroups. It
// also sorts files that are out of the order of a sort key, and that gives their rows other ids.
//
// A temporary table is never published: its overlay outlives transactions and is all there is of
// it.
#pragma once

#include "catalog/labels.h"
#include "convert/row_encoder.h"
#include "table/file_writer.h"
#include "table/id_supply.h"
#include "table/own_deletes.h"
#include "table/piece.h"

namespace tarn {

class Overlay {
 public:
  // A call of add_files or copy_table.
  struct Load {
    WriteOptions options;
    bool is_arranged = false;  // its files come sorted and split by the table's keys
  };

  // The rows that arrive while it lives belong to the load, and all go to files.
  class Loading {
   public:
    Loading(Relation relation, Load load);
    ~Loading();
    Loading(const Loading&) = delete;
    Loading& operator=(const Loading&) = delete;

    // So that a storage that fails does so in the call, not at the commit.
    // Returns whether the load has any row.
    [[nodiscard]] bool write_the_rest() const;

   private:
    int64_t generation_;
    std::shared_ptr<const Load> outer_;
  };

  struct Segment {
    RowIds ids;         // fewer than its file has, after a rollback
    int64_t first_row;  // in the sequence
    std::shared_ptr<RowPack> pack;
    std::shared_ptr<Batch> buffer;
    std::shared_ptr<FileWriter> writer;
    std::shared_ptr<const Load> load;
  };

  explicit Overlay(Relation relation);

  [[nodiscard]] Oid owner() const { return owner_; }
  [[nodiscard]] bool is_temporary() const { return is_temporary_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] bool has_changes() const {
    return !writes_.empty() || deletes_.has_uncommitted() || ids_.has_claims() || load_ != nullptr;
  }
  [[nodiscard]] OwnDeletes& deletes() { return deletes_; }
  [[nodiscard]] const OwnDeletes& deletes() const { return deletes_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }

  // What spill() would free.
  [[nodiscard]] size_t buffered_bytes() const;

  RowId insert(Relation relation, TupleTableSlot* slot, CommandId command);

  // For a whole file in the table's storage. Its rows get their ids here.
  std::shared_ptr<const DataFile> attach(Relation relation, DataFile file, int64_t rows,
                                         CommandId command);
  // Starts writing the open segment to a file.
  void spill();
  // Ends the open segment, and waits until its file, if it gets one, is written.
  void write_all();

  // The segments with a row from before `command`. Their other rows are added to `hidden`.
  [[nodiscard]] std::vector<Piece> pieces_before(CommandId command, IdSet& hidden);

  [[nodiscard]] bool has_row(RowId id) const { return segment_of(id) != nullptr; }

  // Of a row that it has: the command that inserted it, if that is `command` or a later one.
  [[nodiscard]] std::optional<CommandId> inserted_since(RowId id, CommandId command) const;

  // A row that it has. The values are valid until the next call.
  void read(Relation relation, RowId id, Datum* values, bool* nulls);

  void remove_claims() { ids_.remove_claims(); }

  // Leaves only packs and finished files. Unless temporary, the files hold no aborted rows.
  void settle(Relation relation);

  // Forgets the rows of this subtransaction and those inside it.
  void roll_back(SubTransactionId subtransaction) noexcept;

  // For a temporary table: makes its rows part of every later snapshot.
  void commit() noexcept;

  // Forgets all rows and removes their files.
  void discard() noexcept { truncate(0); }

 private:
  // Consecutive rows with the same origin.
  struct Write {
    int64_t first_row;
    CommandId command;
    CommandId latest_command;  // of this and all earlier writes
    SubTransactionId subtransaction;
  };

  // The table's columns as they were when the open segment began.
  struct Layout {
    explicit Layout(TupleDesc source);

    pg::Arena memory;
    TupleDesc descriptor;
    RowEncoder encoder;
  };

  void begin_write(Relation relation, CommandId command);
  void close_segment();
  void follow_layout(Relation relation);
  void regroup(Relation relation, const catalog::Placement& placement);
  // Of neighbours with files. `is_pinned` says that their ids must stay.
  [[nodiscard]] std::vector<Segment> regrouped(Relation relation,
                                               const catalog::Placement& placement,
                                               std::span<const Segment> group, bool is_pinned);
  void append(TupleTableSlot* slot);
  void make_columnar();
  void rewrite_without_aborted_rows(Relation relation, Segment& segment);
  std::shared_ptr<FileWriter> start_file(std::shared_ptr<const Batch> rows,
                                         const Segment& segment) const;
  [[nodiscard]] const Segment* segment_of(RowId id) const;
  [[nodiscard]] std::vector<Run> rows_since(CommandId command) const;
  void truncate(int64_t rows) noexcept;

  Oid owner_;
  bool is_temporary_;
  std::unique_ptr<Layout> layout_;
  std::vector<Segment> segments_;
  bool is_open_ = false;  // the last segment takes more rows
  bool is_bulk_ = false;  // this transaction has filled a buffer, so packs are not worth starting
  std::vector<Write> writes_;
  int64_t rows_ = 0;
  std::shared_ptr<const Load> load_;
  IdSupply ids_;
  OwnDeletes deletes_;
  CommandId layout_command_ = InvalidCommandId;  // when read() last checked the layout
};

// The rows of a pack, in the columns of `encoder`.
[[nodiscard]] std::shared_ptr<Batch> encode_pack(const RowPack& pack, TupleDesc descriptor,
                                                 const RowEncoder& encoder);

}  // namespace tarn
