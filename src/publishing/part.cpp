#include "publishing/part.h"

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "maintenance/compaction.h"
#include "publishing/copies.h"
#include "publishing/manifests.h"
#include "publishing/outside_files.h"
#include "table/cleanup.h"
#include "table/hidden_rows.h"

namespace tarn::publishing {
namespace {

using Files = std::vector<std::shared_ptr<const DataFile>>;

void remove_ended(const Source& source, const catalog::Part& part, Manifests& manifests) {
  if (part.snapshot == 0) return;
  const auto is_since = [&](int64_t end, TransactionId /*ender*/) { return end > part.snapshot; };
  bool has_lost_any = false;
  for (const catalog::Stored& ended : catalog::list_ended(
           *source.view.table, *source.view.generation, GetActiveSnapshot(), is_since)) {
    if (ended.file) has_lost_any |= manifests.remove(*ended.file);
  }
  if (has_lost_any) catalog::hold_data_files(part);
}

bool must_be_rewritten(const DataFile& file, const Layout& layout, iceberg::NameMapping& mapping) {
  if (layout.is_outdated(file)) return true;
  // A copy is made in memory, and only Tarn's own files are sure to fit.
  return file.outside_schema &&
         (layout.needs_copy(file) || !admit_outside_file(file, layout.is_widened(file), mapping));
}

// The files that are new to readers, once batches have been flushed and unfit files rewritten.
Files take_new_files(Draft& draft, const Source& source, catalog::Part& part,
                     const Manifests& manifests) {
  Files files;
  std::vector<catalog::Stored> unfit;
  for (const catalog::Stored& stored : catalog::list_files_after(
           *source.view.table, *source.view.generation, part.last_file_id, GetActiveSnapshot())) {
    part.last_file_id = stored.file->id;
    // What the last version flushed or rewrote had no id yet.
    if (manifests.has_rows_of(*stored.file)) continue;
    if (must_be_rewritten(*stored.file, source.layout, draft.name_mapping)) {
      unfit.push_back(stored);
    } else {
      files.push_back(stored.file);
    }
  }
  if (auto moved = maintenance::flush_and_rewrite(
          source.relation, unfit, {.command = "publish_iceberg", .yields = draft.yields})) {
    files.append_range(moved->added);
    draft.steps.push_back(std::move(moved->step));
  }
  return files;
}

void note_text_fields(Draft& draft, const Columns& columns, const DataFile& copy) {
  for (const PublishedColumn& column : columns.all()) {
    const auto text = copy.columns.find(iceberg::text_field_id(column.field.id));
    if (text == copy.columns.end() || !text->second.stats.has_values() ||
        !draft.publication.text_fields.insert(column.field.id).second) {
      continue;
    }
    const std::string table = pg::qualified_name(draft.publication.relation);
    pg::call([&] {
      ereport(WARNING,
              errmsg("column \"%s\" of %s has values that its Iceberg type cannot hold",
                     column.attribute_name.c_str(), table.c_str()),
              errdetail("Readers find NULL there, and their text in the column \"%s__text\".",
                        column.attribute_name.c_str()));
    });
  }
}

void add_file(Draft& draft, const Source& source, const catalog::PartKey& part,
              const std::shared_ptr<const DataFile>& file, Manifests& manifests) {
  std::shared_ptr<const DataFile> shown = file;
  if (source.layout.needs_copy(*file)) {
    shown = write_copy(source.relation, source.layout, file,
                       draft.folder.reserve("copy-", kDataFileExtension));
    draft.folder.adopt(part, copy_role(*file), shown->path);
    note_text_fields(draft, source.layout.columns(), *shown);
  }
  const std::string uri = uri_of(shown->path);
  manifests.add(*file, uri,
                iceberg::data_entry(draft.publication.version, uri, *shown,
                                    source.layout.columns().fields()));
}

}  // namespace

bool renew_part(Draft& draft, const Source& source, catalog::Part part) {
  const catalog::Publication& publication = draft.publication;
  Manifests manifests(part.key, publication.version, draft.folder);
  remove_ended(source, part, manifests);
  for (const auto& file : take_new_files(draft, source, part, manifests)) {
    pg::check_for_interrupts();
    add_file(draft, source, part.key, file, manifests);
  }
  IdSet deleted = catalog::list_deletes(*source.view.generation, GetActiveSnapshot());
  deleted.add(hidden_rows(source.relation, GetActiveSnapshot(), source.view.generation));
  manifests.set_deleted(deleted);

  part.snapshot = publication.snapshot;
  part.stamp = catalog::stamp_of(part.key.table_id, GetActiveSnapshot());
  catalog::save_part(part);
  return manifests.save(
      source.layout.columns().schema(publication.schema_id, publication.text_fields));
}

}  // namespace tarn::publishing
