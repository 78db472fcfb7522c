#include "openmetadata/versions.h"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/indexing.h>
#include <catalog/pg_constraint.h>
#include <executor/spi.h>
}

#include "catalog/catalog_table.h"
#include "openmetadata/scope.h"

namespace tarn::openmetadata {
namespace {

using catalog::CatalogTable;
using catalog::Row;

// A write fails if another transaction has changed the same entity meanwhile.
constexpr int kAttempts = 3;

// By relation, the role that touched it last.
using Touched = std::map<Oid, Oid>;

std::optional<FormData_pg_class> find_class(Oid relation) {
  return pg::call([&]() -> std::optional<FormData_pg_class> {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) return std::nullopt;
    FormData_pg_class form{};
    memcpy(&form, GETSTRUCT(tuple), CLASS_TUPLE_SIZE);
    ReleaseSysCache(tuple);
    return form;
  });
}

// Spares indexes, chunks and temporary tables a call of SQL, where is_entity() has the last word.
bool may_be_entity(Oid relation) {
  const auto form = find_class(relation);
  return form && std::string_view("rpfvm").contains(form->relkind) && !form->relispartition &&
         form->relpersistence != RELPERSISTENCE_TEMP &&
         pg::call(getExtensionOfObject, RelationRelationId, relation) == InvalidOid;
}

// A STABLE function, which so sees all that has committed. Nothing stands for NULL.
Datum call_function(const char* name, std::initializer_list<std::optional<Datum>> arguments) {
  const pg::FreshSnapshot snapshot;
  const std::string qualified = fmt("{}.{}", kInternalSchema, name);
  return pg::call([&] {
    FmgrInfo function;
    fmgr_info(DatumGetObjectId(DirectFunctionCall1(regprocin, CStringGetDatum(qualified.c_str()))),
              &function);
    auto* info = static_cast<FunctionCallInfo>(palloc(SizeForFunctionCallInfo(arguments.size())));
    InitFunctionCallInfoData(*info, &function, arguments.size(), InvalidOid, nullptr, nullptr);
    for (size_t i = 0; const auto& argument : arguments) {
      info->args[i++] = {argument.value_or(0), !argument};
    }
    return FunctionCallInvoke(info);
  });
}

void attempt(const std::function<void()>& step) {
  std::string problem;
  bool is_doomed = false;
  const auto noting_problem = [&] {
    try {
      step();
    } catch (const pg::ServerError& error) {
      if (error.data == nullptr) throw;
      problem = error.data->message;
      is_doomed = error.data->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE;
      throw;
    }
  };
  for (int i = 0; i < kAttempts; ++i) {
    if (pg::try_call([&] { pg::entry(noting_problem); })) return;
    // The conflict is the transaction's own, and its commit would fail anyway.
    if (is_doomed) {
      throw Error(sqlstate::kSerializationFailure, problem, {},
                  "The transaction might succeed if retried.");
    }
  }
  pg::notice(WARNING, "could not record a version in the catalog: " + problem);
}

void add_affected(const Touch& touch, Touched& touched) {
  const InternalScope scope;
  attempt([&] {
    const Datum found = call_function("affected_relations", {touch.catalog, touch.object});
    ArrayType* array = pg::call([&] { return DatumGetArrayTypeP(found); });
    const int count = ARR_NDIM(array) == 1 ? ARR_DIMS(array)[0] : 0;
    for (const Oid relation : std::span(reinterpret_cast<Oid*>(ARR_DATA_PTR(array)), count)) {
      touched[relation] = touch.role;
    }
  });
}

Touched relations_of(std::span<const Touch> touches) {
  Touched touched;
  for (const Touch& touch : touches) {
    if (touch.catalog == ConstraintRelationId) {
      touched[table_of_constraint(touch.object)] = touch.role;
    } else if (touch.catalog != RelationRelationId) {
      add_affected(touch, touched);
    } else if (pg::call(get_rel_relkind, touch.object) == RELKIND_COMPOSITE_TYPE) {
      add_affected({TypeRelationId, pg::call(get_rel_type_id, touch.object), touch.role}, touched);
    } else {
      touched[touch.object] = touch.role;
    }
  }
  return touched;
}

std::optional<Row> entity_of(const CatalogTable& entities, Oid relation) {
  return entities.last({"entity_relation_key", {int64_t{relation}}});
}

// The entity that a new relation revives. A restore, which creates as a superuser, can also bring
// an entity before its relation.
std::optional<Row> predecessor_of(const CatalogTable& entities, Oid relation) {
  const auto form = find_class(relation);
  if (!form) return std::nullopt;
  const std::string schema = pg::call(get_namespace_name, form->relnamespace);
  const std::vector<Row> namesakes = entities.all({"entity_name", {schema, form->relname.data}});
  for (const Row& row : namesakes | std::views::reverse) {
    if (row.is_null("relation") &&
        (static_cast<Oid>(row.number("owner")) == form->relowner ||
         (!row.flag("deleted") && pg::call(superuser_arg, form->relowner)))) {
      return row;
    }
  }
  return std::nullopt;
}

std::optional<Datum> as_datum(const CatalogTable& table, const std::optional<Row>& row) {
  if (!row) return std::nullopt;
  return pg::call(heap_copy_tuple_as_datum, row->tuple(), table.relation()->rd_att);
}

// Puts `fresh` in the place of `old`. Either can be missing.
void replace(CatalogTable& table, const std::optional<Row>& old, std::optional<Datum> fresh) {
  if (!fresh) {
    if (old) table.remove(*old);
    return;
  }
  pg::call([&] {
    HeapTupleHeader header = DatumGetHeapTupleHeader(*fresh);
    HeapTupleData tuple{.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    LockRelationOid(table.relation()->rd_id, RowExclusiveLock);
    if (old) {
      CatalogTupleUpdate(table.relation(), &old->tuple()->t_self, heap_copytuple(&tuple));
    } else {
      CatalogTupleInsert(table.relation(), heap_copytuple(&tuple));
    }
  });
}

std::optional<Datum> field(Datum record, const char* name) {
  bool is_null = false;
  const Datum value =
      pg::call([&] { return GetAttributeByName(DatumGetHeapTupleHeader(record), name, &is_null); });
  return is_null ? std::nullopt : std::optional(value);
}

std::string id_of(const CatalogTable& entities, const Row& entity) {
  return pg::call(SPI_getvalue, entity.tuple(), entities.relation()->rd_att, 1);
}

// What was found out about the rows goes with them. Lineage stays for a table that was replaced at
// once, as by create_chronotable.
void remove_findings(const std::string& id) {
  const pg::FreshSnapshot for_toasted_values;
  const auto clear = [&](const char* table) {
    CatalogTable(kInternalSchema, table).remove_all({fmt("{}_pkey", table).c_str(), {id}});
  };
  clear("profile");
  clear("test_result");
  const CatalogTable entities(kInternalSchema, "entity");
  const std::optional<Row> entity = entities.last({"entity_pkey", {id}});
  if (!entity || entity->flag("deleted")) clear("tracked_edge");
  pg::call(CommandCounterIncrement);
}

// The rows are read before the catalogs, so that a change between the two makes the write fail.
void revise(Oid relation, Oid role) {
  const pg::FreshSnapshot for_toasted_values;
  CatalogTable entities(kInternalSchema, "entity");
  CatalogTable versions(kInternalSchema, "version");
  const std::optional<Row> entity =
      entity_of(entities, relation).or_else([&] { return predecessor_of(entities, relation); });
  const std::string id = entity ? id_of(entities, *entity) : "";
  const auto latest = entity ? versions.last({"version_pkey", {id}}) : std::nullopt;
  const auto earlier =
      latest ? versions.last({"version_pkey", {id}, latest->number("place") - 1}) : std::nullopt;
  const Datum revision =
      call_function("revise", {relation, role, as_datum(entities, entity),
                               as_datum(versions, latest), as_datum(versions, earlier)});
  const auto flag = [&](const char* name) {
    return DatumGetBool(field(revision, name).value_or(0));
  };
  if (flag("changes_entity")) replace(entities, entity, field(revision, "entity"));
  replace(versions, flag("replaces_latest") ? latest : std::nullopt, field(revision, "version"));
  pg::call(CommandCounterIncrement);
}

}  // namespace

void record_versions(std::span<const Touch> touches) {
  pg::call(CommandCounterIncrement);
  // pg_upgrade makes the extension's tables one at a time.
  if (IsBinaryUpgrade || !catalog::is_installed()) return;
  std::vector<std::pair<Oid, Oid>> ended;
  std::vector<std::pair<Oid, Oid>> living;
  std::vector<std::string> ended_ids;
  for (const auto& touched : relations_of(touches)) {
    if (may_be_entity(touched.first)) {
      living.emplace_back(touched);
      continue;
    }
    const CatalogTable entities(kInternalSchema, "entity");
    if (const auto entity = entity_of(entities, touched.first)) {
      ended.emplace_back(touched);
      ended_ids.push_back(id_of(entities, *entity));
    }
  }
  if (ended.empty() && living.empty()) return;
  const InternalScope scope;
  const pg::Arena arena;
  // Those that ended come first, since a new relation can take the entity of one.
  for (const auto& [relation, role] : std::array{ended, living} | std::views::join) {
    const pg::SwitchContext scratch = arena.reuse();
    attempt([&] { revise(relation, role); });
  }
  for (const std::string& id : ended_ids) attempt([&] { remove_findings(id); });
}

Oid table_of_constraint(Oid constraint) {
  return pg::call([&] {
    HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
    if (tuple == nullptr) return InvalidOid;
    const Oid table = static_cast<Form_pg_constraint>(GETSTRUCT(tuple))->conrelid;
    ReleaseSysCache(tuple);
    return table;
  });
}

}  // namespace tarn::openmetadata
