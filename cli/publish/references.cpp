#include "publish/references.h"

#include "common/encoding.h"

namespace tarn::cli::publish {
namespace {

constexpr const char* kDescription = "Used in Tarn.";

std::string name_of(const Json& entity, const std::string& parent) {
  return entity.at(parent).at("name").get<std::string>();
}

std::string fqn_part(const std::string& name) {
  return name.contains('.') ? '"' + name + '"' : name;
}

std::string service_fqn(const Json& entity) { return fqn_part(name_of(entity, "service")); }

std::string database_fqn(const Json& entity) {
  return service_fqn(entity) + "." + fqn_part(name_of(entity, "database"));
}

}  // namespace

void References::put_service_and_database(const Json& entity, const Json& connection_config) {
  const std::string service = name_of(entity, "service");
  if (!server_.ask("GET", "/services/databaseServices/name/" + percent_encode(service))) {
    server_.send("PUT", "/services/databaseServices",
                 to_text({{"name", service},
                          {"serviceType", "Postgres"},
                          {"connection", {{"config", connection_config}}}}));
  }
  server_.send("PUT", "/databases",
               to_text({{"name", name_of(entity, "database")}, {"service", service_fqn(entity)}}));
}

std::string References::put_schema(const Json& entity) {
  const std::string name = name_of(entity, "databaseSchema");
  if (!schemas_.contains(name)) {
    server_.send("PUT", "/databaseSchemas",
                 to_text({{"name", name}, {"database", database_fqn(entity)}}));
    schemas_.insert(name);
  }
  return database_fqn(entity) + "." + fqn_part(name);
}

void References::put_tags(const Json& entity) {
  for (const Json& label : member(entity, "tags")) put_tag(text_member(label, "tagFQN"));
  for (const Json& column : member(entity, "columns")) put_tags(column);
}

void References::put_tag(const std::string& fqn) {
  if (!tags_.contains(fqn) && !server_.ask("GET", "/tags/name/" + percent_encode(fqn))) {
    const std::string classification = fqn.substr(0, fqn.find('.'));
    // PUT would replace the description of one that exists.
    if (!classifications_.contains(classification) &&
        !server_.ask("GET", "/classifications/name/" + percent_encode(classification))) {
      server_.send("PUT", "/classifications",
                   to_text({{"name", classification}, {"description", kDescription}}));
    }
    classifications_.insert(classification);
    server_.send("PUT", "/tags",
                 to_text({{"name", fqn.substr(classification.size() + 1)},
                          {"classification", classification},
                          {"description", kDescription}}));
  }
  tags_.insert(fqn);
}

Json References::find_owners(const Json& entity) {
  Json found = Json::array();
  for (const Json& owner : member(entity, "owners")) {
    const std::string type = text_member(owner, "type");
    const std::string path = "/" + type + "s/name/" + percent_encode(text_member(owner, "name"));
    if (!owners_.contains(path)) owners_.emplace(path, server_.ask("GET", path));
    if (const auto& known = owners_.at(path)) {
      found.push_back({{"id", member(*known, "id")}, {"type", type}});
    }
  }
  return found;
}

}  // namespace tarn::cli::publish
