// What Tarn knows of a table beyond its definition, kept as SECURITY LABEL FOR tarn.
//
// A label is part of the transaction at once, follows renames, and is dumped with its object:
//
//   on a table     {"storage": "big"}
//                  {"storage": "default", "indexes": "empty"}    a cold chunk
//                  {"remote": UUID}    on a node, the table of the catalog server that it shows
//   on a column    {"partition_key": "0", "sort_key": "1"}    either or both, with its place
//   on a view      {"view": "all columns"}    it was made by create_view, and follows its table
//   on a database  {"storages": "outside"}    some table is on a storage other than the default
#pragma once

#include "pg/server.h"

extern "C" {
#include <catalog/objectaddress.h>
}

namespace tarn::catalog {

inline constexpr const char* kLabelProvider = "tarn";
inline constexpr const char* kDefaultStorage = "default";

struct Placement {
  std::string storage = kDefaultStorage;
  std::vector<int> partition_keys;  // attribute numbers
  // Indexes that enforce nothing are built empty and never read: sorted files do their work.
  bool has_empty_indexes = false;
  std::vector<int> sort_key;  // attribute numbers
  std::string remote_id;

  bool operator==(const Placement&) const = default;
};

struct ColumnLabel {
  std::optional<int> partition_key;
  std::optional<int> sort_key;
};

[[nodiscard]] Placement placement_of(Oid table);
void set_placement(Oid table, const Placement& placement);
// Unlike the above, it does not make a half-created table visible.
void set_storage(Oid table, const std::string& storage);
// For a table that is no lake table any more.
void forget_placement(Oid table);

// What one label says, or the lack of one (null). These throw if it is malformed.
[[nodiscard]] Placement parse_table_label(const char* label);
[[nodiscard]] ColumnLabel parse_column_label(const char* label);

// An index is kept empty if its table says so, unless a constraint needs it.
[[nodiscard]] bool has_empty_indexes(Oid table);
[[nodiscard]] bool is_always_filled(Relation index);
[[nodiscard]] bool is_kept_empty(Relation index);

void mark_view(Oid view, bool is_marked);
// InvalidOid for anything but a marked view.
[[nodiscard]] Oid table_of_view(Oid view);
// The marked views of a table.
[[nodiscard]] std::vector<Oid> views_of(Oid table);

// CREATE DATABASE cannot read its template's catalog, but can read this.
[[nodiscard]] bool uses_outside_storages(Oid database);
void set_uses_outside_storages(bool does);

}  // namespace tarn::catalog
