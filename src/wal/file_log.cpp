#include "wal/file_log.h"

#include "pg/guard.h"

#include <fcntl.h>

extern "C" {
#include <access/xlog.h>
#include <access/xlog_internal.h>
#include <access/xloginsert.h>
#include <common/file_perm.h>
}

#include "base/bytes.h"
#include "base/newer_format.h"
#include "storage/local_file.h"

namespace tarn::wal {
namespace {

constexpr RmgrId kResourceManager = 187;

// A record is an offset, a path that ends in a zero byte, and for kWrite the bytes at that offset.
constexpr uint8 kWrite = 0x00;
constexpr uint8 kRemove = 0x10;

// Replay syncs after each record, since no checkpoint will.
constexpr size_t kBytesPerRecord = size_t{4} << 20U;

struct Record {
  bool is_removal;
  int64_t offset;
  const char* path;
  std::string_view bytes;
};

int kind_of(XLogReaderState* reader) { return XLogRecGetInfo(reader) & XLR_RMGR_INFO_MASK; }

// A later format takes a new kind, so that an older standby stops rather than misreads it.
void require_known_kind(XLogReaderState* reader) {
  if (kind_of(reader) > kRemove) fail_newer_format("a WAL record", kind_of(reader), kRemove);
}

Record parse(XLogReaderState* reader) {
  const char* data = XLogRecGetData(reader);
  const char* path = data + sizeof(int64_t);
  return {kind_of(reader) == kRemove,
          load<int64_t>(data),
          path,
          {path + strlen(path) + 1, data + XLogRecGetDataLen(reader)}};
}

XLogRecPtr insert(uint8 kind, const std::string& path, int64_t offset, std::string_view bytes) {
  return pg::call([&] {
    XLogBeginInsert();
    XLogRegisterData(&offset, sizeof offset);
    XLogRegisterData(path.c_str(), path.size() + 1);
    if (!bytes.empty()) XLogRegisterData(bytes.begin(), bytes.size());
    return XLogInsert(kResourceManager, kind);
  });
}

void remove_or_fail(const std::string& path) {
  if (!storage::remove_path(path)) storage::fail("remove", path);
}

void sync_removal(const std::string& path) {
  const std::string folder = storage::parent_of(path);
  if (enableFsync && std::filesystem::exists(folder)) storage::sync_folder(folder);
}

void replay(const Record& record) {
  if (record.is_removal) {
    remove_or_fail(record.path);
    sync_removal(record.path);
    return;
  }
  const std::string folder = storage::parent_of(record.path);
  storage::create_folder(folder, pg_dir_create_mode, enableFsync && record.offset == 0);
  const storage::LocalFile file(record.path, O_WRONLY | O_CREAT, pg_file_create_mode);
  file.seek(record.offset);
  file.write(record.bytes);
  if (!enableFsync) return;
  file.sync();
  if (record.offset == 0) storage::sync_folder(folder);
}

void describe(StringInfo text, XLogReaderState* reader) {
  if (kind_of(reader) > kRemove) return;  // this is also the context of its refusal
  const Record record = parse(reader);
  appendStringInfoString(text, record.path);
  if (record.is_removal) return;
  appendStringInfo(text, ", %zu bytes at " INT64_FORMAT, record.bytes.size(), record.offset);
}

}  // namespace

void log_file(const std::string& path) {
  if (!XLogIsNeeded()) return;
  std::string pending;
  int64_t offset = 0;
  const auto flush = [&] {
    pg::check_for_interrupts();
    insert(kWrite, path, offset, pending);
    offset += std::ssize(pending);
    pending.clear();
  };
  storage::LocalFile(path, O_RDONLY).read([&](std::string_view bytes) {
    if (pending.size() >= kBytesPerRecord) flush();
    pending += bytes;
  });
  flush();
}

void remove_logged(const std::string& path) {
  if (!std::filesystem::exists(path)) return;
  if (XLogIsNeeded()) pg::call(XLogFlush, insert(kRemove, path, 0, {}));
  const bool is_folder = std::filesystem::is_directory(path);
  remove_or_fail(path);
  if (is_folder) sync_removal(path);  // a file is on a marker, whose holder does that
}

bool try_remove_logged(const std::string& path) noexcept {
  // An error would also end the hold on interrupts.
  const uint32 holdoffs = InterruptHoldoffCount;
  bool is_gone = false;
  pg::release([&] {
    pg::entry([&] { remove_logged(path); });
    is_gone = true;
  });
  InterruptHoldoffCount = holdoffs;
  return is_gone;
}

void register_resource_manager() {
  static const RmgrData kManager{
      .rm_name = "tarn",
      .rm_redo =
          [](XLogReaderState* reader) {
            pg::entry([&] {
              require_known_kind(reader);
              replay(parse(reader));
            });
          },
      .rm_desc = describe,
      .rm_identify =
          [](uint8 info) { return (info & XLR_RMGR_INFO_MASK) == kRemove ? "REMOVE" : "WRITE"; }};
  RegisterCustomRmgr(kResourceManager, &kManager);
}

}  // namespace tarn::wal
