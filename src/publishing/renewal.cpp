#include "publishing/renewal.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <common/hashfn.h>
}

#include "catalog/contents.h"
#include "catalog/snapshots.h"
#include "pg/lock_waits.h"
#include "pg/nodes.h"
#include "publishing/part.h"
#include "table/locks.h"
#include "table/stores.h"

namespace tarn::publishing {
namespace {

int64_t hash_of(const std::string& text) {
  return static_cast<int64_t>(hash_bytes_extended(
      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()), 0));
}

// A published table, with the lake tables that hold its rows.
class Renewal {
 public:
  Renewal(Relation table, catalog::Publication publication, bool yields)
      : table_(table),
        last_(std::move(publication)),
        yields_(yields),
        columns_(table),
        parts_(catalog::list_parts(table->rd_id)) {
    for (const Oid member : family_of(table->rd_id)) open(member);
    // Files and metadata belong where the same keys can read them.
    storage_ = catalog::use_storage(members_.empty()
                                        ? catalog::kDefaultStorage
                                        : catalog::placement_of(members_.front()->rd_id).storage);
    folder_uri_ = uri_of(storage_.location + last_.uuid);
  }

  // Takes no further lock, so an idle table costs little.
  [[nodiscard]] bool is_due() const {
    const pg::FreshSnapshot now;
    const std::vector<Source> sources = list_sources();
    return last_.definition != definition_of(last_) || sources.size() != parts_.size() ||
           std::ranges::any_of(sources, std::bind_front(&Renewal::is_stale, this));
  }

  std::vector<txn::Step> run() {
    if (yields_ && owner_of(storage_) != Owner::ThisDatabase) return {};
    require_ownership(storage_);
    lock_members();
    const pg::FreshSnapshot now;
    Draft draft{last_, iceberg::NameMapping(last_.name_mapping),
                Folder(storage_, last_.uuid, [this] { give_way_if_asked(); }), yields_};
    catalog::Publication& next = draft.publication;
    ++next.version;
    next.snapshot = catalog::Timeline(now.get()).newest();
    const bool are_rows_changed = renew_parts(draft);
    next.name_mapping = draft.name_mapping.json();
    next.definition = definition_of(next);
    if (next.definition != last_.definition) ++next.schema_id;
    if (are_rows_changed || next.definition != last_.definition) {
      write_metadata(next, draft.folder);
      draft.steps.push_back(draft.folder.keep_files());
    }
    return std::move(draft.steps);
  }

 private:
  void open(Oid member) {
    if (!pg::is_lake_table(member)) return;
    if (!yields_) {
      pg::call(LockRelationOid, member, AccessShareLock);
    } else if (!pg::call(ConditionalLockRelationOid, member, AccessShareLock)) {
      pg::give_way();
    }
    if (pg::is_lake_table(member) && pg::call(get_rel_persistence, member) != RELPERSISTENCE_TEMP)
      members_.emplace_back(member, NoLock);
  }

  // No file may end, and no ended one may go, between the snapshot and the commit.
  void lock_members() const {
    for (const pg::OpenRelation& member : members_) {
      if (!lock_for_maintenance(member.get(), !yields_)) pg::give_way();
      if (const auto entry = catalog::find_table(member->rd_id))
        lock_history_for_reading(entry->id);
    }
  }

  void give_way_if_asked() const {
    if (yields_ && (is_in_the_way(table_) || (at_work_ != nullptr && is_in_the_way(at_work_))))
      pg::give_way();
  }

  // After the snapshot has been taken, so that it sees no rows of a table that is left out.
  [[nodiscard]] std::vector<Source> list_sources() const {
    std::vector<Source> sources;
    for (const pg::OpenRelation& member : members_) {
      const View view(member.get(), nullptr);
      if (view.table) sources.push_back({member.get(), view, Layout(columns_, member.get())});
    }
    return sources;
  }

  [[nodiscard]] int64_t definition_of(const catalog::Publication& publication) const {
    return hash_of(folder_uri_ + columns_.schema(0, publication.text_fields).json());
  }

  // URIs are absolute, so they change when the data directory is moved or the database copied.
  [[nodiscard]] int64_t shape_of(const Source& source) const {
    const auto number = [](int each) { return std::to_string(each); };
    return hash_of(fmt("{} {} {} {} {}", folder_uri_, uri_of(source.view.table->folder()),
                       *source.view.generation, columns_.shape(),
                       join(source.layout.attribute_numbers(), ",", number)));
  }

  [[nodiscard]] bool is_stale(const Source& source) const {
    const catalog::TableEntry& table = *source.view.table;
    const auto part = parts_.find(table.id);
    return part == parts_.end() || part->second.shape != shape_of(source) ||
           part->second.stamp != catalog::stamp_of(table.id, GetActiveSnapshot()) ||
           !catalog::list_batches(table, *source.view.generation, GetActiveSnapshot()).empty();
  }

  bool renew_parts(Draft& draft) {
    const std::vector<Source> sources = list_sources();
    std::map<int64_t, int64_t> shapes;  // by table id
    for (const Source& source : sources) shapes[source.view.table->id] = shape_of(source);
    bool is_changed = std::erase_if(parts_, [&](const auto& listed) {
                        const auto& [id, part] = listed;
                        if (shapes.contains(id) && shapes.at(id) == part.shape) return false;
                        catalog::end_part(part);
                        return true;
                      }) > 0;
    for (const Source& source : sources) {
      if (!is_stale(source)) continue;
      at_work_ = source.relation;
      const int64_t id = source.view.table->id;
      const catalog::Part fresh{{table_->rd_id, id}, shapes.at(id)};
      is_changed |= renew_part(draft, source, parts_.contains(id) ? parts_.at(id) : fresh);
    }
    return is_changed;
  }

  void write_metadata(catalog::Publication& next, Folder& folder) const {
    const catalog::PartKey whole{table_->rd_id, 0};
    const std::vector<iceberg::Manifest> manifests = catalog::list_manifests(table_->rd_id);
    next.time = GetCurrentTimestamp();
    const iceberg::Metadata metadata{
        .uuid = next.uuid,
        .folder = folder_uri_,
        .version = next.version,
        .milliseconds = (next.time + kEpochShiftMicros) / 1000,
        .tarn_snapshot = next.snapshot,
        .schema = columns_.schema(next.schema_id, next.text_fields),
        .name_mapping = next.name_mapping,
        .manifest_list = folder.write(whole, "list", fmt("snap-{}-", next.version), ".avro",
                                      iceberg::write_manifest_list(next.version, manifests)),
        .manifests = manifests};
    const std::string uri = folder.write(whole, "metadata", fmt("{:05}-", next.version),
                                         ".metadata.json", metadata.json());
    next.previous_metadata_uri = std::exchange(next.metadata_uri, as_server_text(uri));
    catalog::save_publication(next);
  }

  Relation table_;
  catalog::Publication last_;
  bool yields_;
  Columns columns_;
  std::map<int64_t, catalog::Part> parts_;
  std::deque<pg::OpenRelation> members_;
  catalog::Storage storage_;
  std::string folder_uri_;
  Relation at_work_ = nullptr;
};

}  // namespace

std::vector<Oid> family_of(Oid table) {
  return {std::from_range, pg::oids(pg::call(find_all_inheritors, table, NoLock, nullptr))};
}

std::vector<txn::Step> renew(Oid table, bool yields) {
  const pg::OpenRelation relation(table, NoLock);
  if (!lock_for_maintenance(relation.get(), !yields)) pg::give_way();
  auto publication = catalog::find_publication(table);
  if (!publication) return {};
  Renewal renewal(relation.get(), std::move(*publication), yields);
  return renewal.is_due() ? renewal.run() : std::vector<txn::Step>();
}

}  // namespace tarn::publishing
