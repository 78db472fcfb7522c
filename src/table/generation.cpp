#include "table/generation.h"

extern "C" {
#include <access/generic_xlog.h>
#include <storage/bufmgr.h>
#include <storage/smgr.h>
}

#include "pg/guard.h"

namespace tarn {
namespace {

constexpr uint32 kMagic = 0x5441524E;  // "TARN"
constexpr RowId kRowIdLimit = RowId{MaxBlockNumber} * kRowsPerBlock;

struct MetaPage {
  uint32 magic;
  uint32 is_rewrite;
  int64 generation;
  int64 next_row_id;
};

// These three run under pg::call.

MetaPage* contents_of(Page page) { return reinterpret_cast<MetaPage*>(PageGetContents(page)); }

MetaPage read_page(Relation relation) {
  if (smgrnblocks(RelationGetSmgr(relation), MAIN_FORKNUM) == 0) return {};
  const Buffer buffer = ReadBuffer(relation, 0);
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  const MetaPage meta = *contents_of(BufferGetPage(buffer));
  UnlockReleaseBuffer(buffer);
  return meta;
}

// A page that is missing, or was left empty by a crash, reaches `change` as zeros.
template <typename Change>
MetaPage change_page(Relation relation, Change change) {
  const Buffer buffer =
      ExtendBufferedRelTo({.rel = relation}, MAIN_FORKNUM, nullptr, 0, 1, RBM_NORMAL);
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  const bool is_new = PageIsNew(BufferGetPage(buffer));
  GenericXLogState* log = GenericXLogStart(relation);
  Page page = GenericXLogRegisterBuffer(log, buffer, is_new ? GENERIC_XLOG_FULL_IMAGE : 0);
  if (is_new) {
    PageInit(page, BLCKSZ, 0);
    reinterpret_cast<PageHeader>(page)->pd_lower =
        MAXALIGN(SizeOfPageHeaderData) + sizeof(MetaPage);
  }
  change(*contents_of(page));
  const MetaPage result = *contents_of(page);
  GenericXLogFinish(log);
  UnlockReleaseBuffer(buffer);
  return result;
}

Generation to_generation(const MetaPage& meta, Relation relation) {
  if (meta.magic != kMagic) {
    throw Error(sqlstate::kDataCorrupted,
                fmt("block 0 of lake table \"{}\" is damaged", RelationGetRelationName(relation)));
  }
  return {meta.generation, meta.next_row_id, meta.is_rewrite != 0};
}

}  // namespace

std::optional<Generation> read_generation(Relation relation) {
  const MetaPage meta = pg::call(read_page, relation);
  if (meta.magic == 0) return std::nullopt;
  return to_generation(meta, relation);
}

Generation ensure_generation(Relation relation) {
  if (const auto generation = read_generation(relation)) return *generation;
  // Random, since a sequence cannot be used in the read-only transactions that fill temporary
  // tables.
  uint64 random = 0;
  if (!pg::call(pg_strong_random, &random, sizeof random)) {
    throw Error(sqlstate::kInternalError, "could not generate a random number");
  }
  const MetaPage first{kMagic, owner_of(relation) != relation->rd_id,
                       static_cast<int64>(random / 2)};
  const MetaPage meta = pg::call([&] {
    return change_page(relation, [&](MetaPage& page) { page = page.magic == 0 ? first : page; });
  });
  return to_generation(meta, relation);
}

void copy_generation(Relation from, Relation to) {
  pg::call([&] {
    const MetaPage meta = read_page(from);
    if (meta.magic != 0) change_page(to, [&](MetaPage& page) { page = meta; });
  });
}

Run reserve_row_ids(Relation relation, int64_t count) {
  Run reserved;
  pg::call([&] {
    change_page(relation, [&](MetaPage& page) {
      reserved = {page.next_row_id, std::min(count, kRowIdLimit - page.next_row_id)};
      page.next_row_id = reserved.end();
    });
  });
  if (reserved.count > 0) return reserved;
  throw Error(sqlstate::kProgramLimitExceeded,
              fmt("lake table \"{}\" has used up its row ids", RelationGetRelationName(relation)),
              {}, "Copy its rows into a new table, or partition it.");
}

void return_row_ids(Relation relation, Run unused) {
  if (unused.count == 0) return;
  pg::call([&] {
    change_page(relation, [&](MetaPage& page) {
      if (page.next_row_id == unused.end()) page.next_row_id = unused.first;
    });
  });
}

}  // namespace tarn
