#include "publishing/delete_files.h"

#include "engine/feed.h"
#include "iceberg/manifest.h"
#include "pg/engine_host.h"
#include "sqlgen/literal.h"
#include "sqlgen/parquet.h"

namespace tarn::publishing {

int64_t write_delete_file(const std::string& data_uri, const RowIds& ids, const IdSet& deleted,
                          const new_files::Destination& destination) {
  const auto positions = std::make_shared<Batch>(std::vector<Field>{{1, "pos", {Kind::Int64}}});
  deleted.for_each([&](RowId id) {
    positions->append_row([&](Block& block) {
      block.values[0].append(ids.position_of(id).value());
      return sizeof(int64_t);
    });
  });
  const std::array<sqlgen::WrittenField, 2> fields{
      {{{iceberg::kDeletedPathId, "file_path", {Kind::Text}},
        sqlgen::literal({Kind::Text}, data_uri)},
       {{iceberg::kDeletedPositionId, "pos", {Kind::Int64}}, "c1"}}};
  const auto write = [&](engine::Connection& connection, const std::stop_token& /*stop*/) {
    const engine::Feed feed(positions);
    connection.run(sqlgen::write_file(feed.sql(), fields, destination.local_path, {}, true),
                   [](const engine::Chunk& /*report*/) {});
  };
  engine::Driver(pg::engine_database(), write).finish(pg::sleep_until_readable);

  const storage::Digest digest =
      storage::LocalStore().digest_of(destination.local_path, pg::check_for_interrupts);
  destination.seal(digest, pg::check_for_interrupts);
  return digest.bytes;
}

}  // namespace tarn::publishing
