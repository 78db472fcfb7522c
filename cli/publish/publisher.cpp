#include "publish/publisher.h"

#include <algorithm>
#include <cstdio>
#include <functional>

#include "common/command.h"
#include "common/encoding.h"
#include "publish/references.h"

namespace tarn::cli::publish {
namespace {

struct Table : Listed, SourceTable {
  Json request;  // a createTable
  std::string server_id;

  [[nodiscard]] std::string encoded_fqn() const {
    return percent_encode(text_member(entity, "fullyQualifiedName"));
  }
  [[nodiscard]] std::string path() const { return "/tables/" + percent_encode(server_id); }
};

Json create_table_request(const Json& entity) {
  Json request = Json::object();
  for (const char* field : {"name", "displayName", "description", "tableType", "columns", "tags",
                            "tablePartition", "schemaDefinition", "locationPath", "fileFormat"}) {
    if (entity.contains(field)) request[field] = entity[field];
  }
  return request;
}

// All but the foreign keys that the server lacks, whose other tables may still be to come. Leaving
// out those that it has would take them away and bring them back, in two new versions.
Json safe_constraints(const Json& ours, const Json& theirs) {
  Json safe = Json::array();
  for (const Json& constraint : ours) {
    const auto is_same = [&](const Json& other) {
      return member(other, "columns") == member(constraint, "columns") &&
             member(other, "referredColumns") == member(constraint, "referredColumns");
    };
    if (member(constraint, "constraintType") != "FOREIGN_KEY" ||
        std::ranges::any_of(theirs, is_same)) {
      safe.push_back(constraint);
    }
  }
  return safe;
}

class Publisher {
 public:
  Publisher(Source& source, Server& server) : source_(source), server_(server) {}

  Outcome run(bool with_samples) {
    const std::vector<Listed> listed = source_.list();
    for (const Listed& entry : listed) {
      if (!entry.deleted) attempt(entry, [&] { read(entry); });
    }
    if (!tables_.empty()) {
      references_.put_service_and_database(tables_[0].entity, source_.connection_config());
    }
    for (const Step step :
         {&Publisher::put_schema, &Publisher::put_tags_and_owners, &Publisher::put_table}) {
      require(step);
    }
    std::vector<Step> details = {&Publisher::put_foreign_keys, &Publisher::put_profile,
                                 &Publisher::put_data_model, &Publisher::put_usage};
    if (with_samples) details.push_back(&Publisher::put_samples);
    details.push_back(&Publisher::put_lineage);
    for (const Step step : details) {
      for (Table& table : tables_) attempt(table, [&] { (this->*step)(table); });
    }
    for (const Listed& entry : listed) {
      if (entry.deleted) attempt(entry, [&] { remove(entry); });
    }
    outcome_.published = tables_.size();
    return outcome_;
  }

 private:
  using Step = void (Publisher::*)(Table&);

  bool attempt(const Listed& table, const std::function<void()>& action) {
    const auto report = [&](const char* cause) {
      std::fprintf(stderr, "tarn: %s\n", printable(table.name + ": " + cause).c_str());
      ++outcome_.failures;
    };
    try {
      action();
      return true;
    } catch (const RequestFailed& error) {
      report(error.what());
    } catch (const db::Error& error) {
      if (error.sqlstate() == db::kConnectionFailure) throw Fatal(Exit::kNoDatabase, error.what());
      report(error.what());
    }
    return false;
  }

  // A table that fails such a step takes no further part.
  void require(Step step) {
    std::vector<Table> passed;
    for (Table& table : tables_) {
      if (attempt(table, [&] { (this->*step)(table); })) passed.push_back(std::move(table));
    }
    tables_ = std::move(passed);
  }

  void read(const Listed& entry) {
    if (auto table = source_.table(entry.id)) {
      tables_.push_back({entry, *table, create_table_request(table->entity)});
    }
  }

  void put_schema(Table& table) {
    table.request["databaseSchema"] = references_.put_schema(table.entity);
  }

  void put_tags_and_owners(Table& table) {
    references_.put_tags(table.entity);
    const Json owners = references_.find_owners(table.entity);
    if (!owners.empty()) table.request["owners"] = owners;
  }

  void put_table(Table& table) {
    const Json& constraints = member(table.entity, "tableConstraints");
    Json safe = safe_constraints(constraints, nullptr);
    if (safe.size() < constraints.size()) {
      const auto known =
          server_.ask("GET", "/tables/name/" + table.encoded_fqn() + "?fields=tableConstraints");
      if (known) safe = safe_constraints(constraints, member(*known, "tableConstraints"));
    }
    if (!safe.empty()) table.request["tableConstraints"] = safe;
    table.server_id = text_member(server_.send("PUT", "/tables", to_text(table.request)), "id");
    if (table.server_id.empty()) throw RequestFailed("PUT /tables: the answer has no id");
    server_ids_[table.id] = table.server_id;
  }

  void put_foreign_keys(Table& table) {
    const Json& constraints = member(table.entity, "tableConstraints");
    if (member(table.request, "tableConstraints").size() == constraints.size()) return;
    table.request["tableConstraints"] = constraints;
    server_.send("PUT", "/tables", to_text(table.request));
  }

  void put_profile(Table& table) {
    if (!table.profile) return;
    const Json& taken_at = table.entity.at("profile").at("timestamp");
    // The server appends each profile to a series.
    const Json latest =
        server_.ask("GET", "/tables/" + table.encoded_fqn() + "/tableProfile/latest")
            .value_or(nullptr);
    if (member(member(latest, "profile"), "timestamp") == taken_at) return;
    server_.send("PUT", table.path() + "/tableProfile", *table.profile);
  }

  void put_data_model(Table& table) {
    const Json& model = member(table.entity, "dataModel");
    if (!model.is_null()) server_.send("PUT", table.path() + "/dataModel", to_text(model));
  }

  void put_usage(Table& table) {
    const std::vector<DailyUsage> days = source_.usage(table.id);
    if (days.empty()) return;
    for (const DailyUsage& day : days) {
      if (!day.column_joins) continue;
      server_.send("PUT", table.path() + "/joins",
                   to_text({{"startDate", day.date},
                            {"dayCount", 1},
                            {"columnJoins", Json::parse(*day.column_joins)},
                            {"directTableJoins", Json::array()}}));
    }
    // POST replaces a table's count, but adds it to those of the schema and the database.
    const std::string path = "/usage/table/" + percent_encode(table.server_id);
    const Json known =
        server_.ask("GET", path + "?days=30&date=" + days.back().date).value_or(nullptr);
    for (const DailyUsage& day : days) {
      const auto is_same = [&](const Json& other) {
        return member(other, "date") == day.date &&
               member(member(other, "dailyStats"), "count") == day.count;
      };
      if (std::ranges::any_of(member(known, "usage"), is_same)) continue;
      server_.send("POST", path, to_text({{"date", day.date}, {"count", day.count}}));
    }
  }

  void put_samples(Table& table) {
    if (const db::Value samples = source_.samples(table.id)) {
      server_.send("PUT", table.path() + "/sampleData", *samples);
    }
  }

  void put_lineage(Table& table) {
    const auto reference = [](const std::string& id) {
      return Json{{"id", id}, {"type", "table"}};
    };
    for (const std::string& id : source_.upstream(table.id)) {
      if (!server_ids_.contains(id)) continue;  // its own failure has been reported
      const Json edge = {{"fromEntity", reference(server_ids_.at(id))},
                         {"toEntity", reference(table.server_id)}};
      server_.send("PUT", "/lineage", to_text({{"edge", edge}}));
    }
  }

  void remove(const Listed& entry) {
    const db::Value fqn = source_.vacated_name(entry.id);
    if (fqn && server_.ask("DELETE", "/tables/name/" + percent_encode(*fqn))) ++outcome_.deleted;
  }

  Source& source_;
  Server& server_;
  References references_{server_};
  std::vector<Table> tables_;
  std::map<std::string, std::string> server_ids_;  // by Tarn's id
  Outcome outcome_;
};

}  // namespace

Outcome publish(Source& source, Server& server, bool with_samples) {
  return Publisher(source, server).run(with_samples);
}

}  // namespace tarn::cli::publish
