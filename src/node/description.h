// A table's definition as a catalog server tells it to a node, and the tables that nodes cannot
// use.
//
// Files know a column by its attribute number, so a dropped column keeps its place. Nothing here is
// SQL: a node runs no code that a table's owner has written.
#pragma once

#include "pg/server.h"

namespace tarn::node {

struct ColumnDescription {
  std::string name;       // empty for a dropped one
  Oid type = InvalidOid;  // of a domain, its base type
  int32 typmod = -1;
  std::vector<std::string> collation;  // schema and name, unless it is the type's own
  std::optional<std::string> missing;  // what older rows show, as an array of one element

  // Only for loading.
  bool is_not_null = false;
  std::string mark;  // see catalog/column_types.h
  std::optional<std::string> constant_default;
  bool has_computed_default = false;

  bool operator==(const ColumnDescription&) const = default;
  [[nodiscard]] bool is_dropped() const { return name.empty(); }

  void fields(this auto& self, auto& wire) {
    wire(self.name, self.type, self.typmod, self.collation, self.missing, self.is_not_null,
         self.mark, self.constant_default, self.has_computed_default);
  }
};

using ColumnDescriptions = std::vector<ColumnDescription>;

struct Description {
  std::string id;  // the table's UUID
  std::string schema;
  std::string name;
  ColumnDescriptions columns;
  std::vector<int> partition_keys;  // these two only for loading
  std::vector<int> sort_key;

  void fields(this auto& self, auto& wire) {
    wire(self.id, self.schema, self.name, self.columns, self.partition_keys, self.sort_key);
  }
};

// It reads back as the same value under any settings.
[[nodiscard]] std::string text_of(Datum value, Oid type);

// Of any relation.
[[nodiscard]] ColumnDescriptions describe_columns(Relation relation);
// NOT NULL, and marks.
void add_constraints(Relation relation, ColumnDescriptions& columns);

// Of a lake table of this database.
[[nodiscard]] std::string id_of(Oid table);
[[nodiscard]] Description describe(Relation table);
[[nodiscard]] Description describe_for_loading(Relation table);

// These throw 0A000. They check no privilege.
void require_readable_by_nodes(Relation table);
void require_loadable_by_nodes(Relation table);
// Whether its columns' values mean the same on another server.
void require_portable_types(Relation relation);

}  // namespace tarn::node
