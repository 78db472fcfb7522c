#include "serve/table_patch.h"

#include <set>

#include "serve/json_patch.h"

namespace tarn::cli::serve {
namespace {

using Names = std::set<std::string>;

void refuse_other_changes(const Json& before, const Json& after, const Names& writable,
                          const std::string& prefix) {
  for (const Json* side : {&before, &after}) {
    for (const auto& [name, value] : side->items()) {
      if (writable.contains(name) || member(before, name) == member(after, name)) continue;
      throw HttpError(400, (prefix + name).append(" is a read-only attribute"));
    }
  }
}

void refuse_read_only_changes(const Json& before, const Json& after) {
  if (!after.is_object()) throw HttpError(400, "the patched entity must be an object");
  refuse_other_changes(before, after, {"description", "displayName", "tags", "owner", "columns"},
                       "");
  const Json& old_columns = before.at("columns");
  const Json& new_columns = member(after, "columns");
  if (!new_columns.is_array() || new_columns.size() != old_columns.size()) {
    throw HttpError(400, "columns is a read-only attribute; use ALTER TABLE");
  }
  for (size_t i = 0; i < old_columns.size(); ++i) {
    refuse_other_changes(old_columns[i], new_columns[i], {"description", "displayName", "tags"},
                         "columns." + text_member(old_columns[i], "name") + ".");
  }
}

db::Value text_of(const Json& holder, const std::string& name) {
  const Json& value = member(holder, name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) throw HttpError(400, name + " must be a string");
  return value.get<std::string>();
}

Names tags_of(const Json& holder) {
  const Json& labels = member(holder, "tags");
  if (!labels.is_null() && !labels.is_array()) throw HttpError(400, "tags must be an array");
  Names tags;
  for (const Json& label : labels) {
    const db::Value tag = text_of(label, "tagFQN");
    if (!tag) throw HttpError(400, "each of tags must be an object with a tagFQN");
    tags.insert(*tag);
  }
  return tags;
}

// For a table, or for one of its columns.
void save_annotations(db::Connection& db, const Table& table, const db::Value& column,
                      const Json& before, const Json& after) {
  const auto call = [&](const std::string& function, const db::Value& value) {
    db.value("SELECT openmetadata." + function + "($1, $2, $3)", {table.oid, value, column});
  };
  const db::Value description = text_of(after, "description");
  if (description != text_of(before, "description")) call("set_description", description);
  const db::Value display_name = text_of(after, "displayName");
  if (display_name != text_of(before, "displayName")) call("set_display_name", display_name);
  const Names old_tags = tags_of(before);
  const Names new_tags = tags_of(after);
  for (const std::string& tag : old_tags) {
    if (!new_tags.contains(tag)) call("remove_tag", tag);
  }
  for (const std::string& tag : new_tags) {
    if (!old_tags.contains(tag)) call("add_tag", tag);
  }
}

void save_owner(db::Connection& db, const Table& table, const Json& before, const Json& after) {
  if (before == after) return;
  const db::Value id = text_of(after, "id");
  if (!id) throw HttpError(400, "owner must be a reference with an id: every table has an owner");
  if (id == text_of(before, "id")) {
    if (after.contains("name") && after["name"] != member(before, "name")) {
      throw HttpError(400, "owner.name is a read-only attribute; an owner is chosen by its id");
    }
    return;
  }
  const db::Value role =
      db.value("SELECT oid FROM pg_roles WHERE openmetadata.role_id(oid) = $1", {id});
  if (!role) throw HttpError(400, "no user or team has the id " + *id);
  db.value("SELECT openmetadata.set_owner($1, $2)", {table.oid, role});
}

Json patchable_entity(const Request& request, db::Connection& db, const Table& table) {
  const db::Value text = find_entity(request, db, table.id, kPatchedFields);
  if (!text) throw table_not_found(table.id);
  Json entity = Json::parse(*text);
  entity.emplace("tags", Json::array());
  for (Json& column : entity["columns"]) column.emplace("tags", Json::array());
  return entity;
}

}  // namespace

void patch_table(const Request& request, db::Connection& db, const Table& table,
                 const Json& patch) {
  // Patches of a table take turns, so that a `test` of its version holds until the commit.
  db.value("SELECT pg_advisory_xact_lock(hashtextextended('tarn patch ' || $1, 0))", {table.oid});
  const std::vector<db::Row> names = column_names(db, table);
  const Json before = patchable_entity(request, db, table);
  const Json after = patched(before, patch);
  refuse_read_only_changes(before, after);
  if (names != column_names(db, table)) throw HttpError(409, "the table's columns just changed");

  save_annotations(db, table, std::nullopt, before, after);
  for (size_t i = 0; i < before["columns"].size(); ++i) {
    const Json& column = before["columns"][i];
    const db::Value& name = names.at(column.at("ordinalPosition").get<size_t>() - 1)[0];
    save_annotations(db, table, name, column, after["columns"][i]);
  }
  // Last, since the caller may lose the right to the other changes.
  save_owner(db, table, member(before, "owner"), member(after, "owner"));
}

}  // namespace tarn::cli::serve
