// Making a database a compute node.
#include <unistd.h>

#include "catalog/catalog_server.h"
#include "catalog/tables.h"
#include "metastore/call.h"
#include "node/connection.h"
#include "node/remote_table.h"

extern "C" {
#include <commands/dbcommands.h>
#include <postmaster/postmaster.h>
}

namespace tarn::metastore {
namespace {

bool is_this_host(const std::string& host) {
  std::array<char, 256> own{};
  gethostname(own.data(), own.size() - 1);
  return host.starts_with('/') || host == own.data() ||
         std::ranges::contains(std::array{"localhost", "127.0.0.1", "::1"}, host);
}

catalog::LoginOptions own_address() {
  return {{"host", "localhost"},
          {"port", std::to_string(PostPortNumber)},
          {"dbname", pg::call(get_database_name, MyDatabaseId)}};
}

// Those that are empty are left as they are.
catalog::LoginOptions with_arguments(catalog::LoginOptions options, const Call& call, int first,
                                     std::initializer_list<const char*> keywords) {
  for (const char* keyword : keywords) {
    if (std::string value = call.text(first++); !value.empty()) options[keyword] = std::move(value);
  }
  return options;
}

void require_no_lake_tables() {
  const catalog::SnapshotRun keeps_others_from_creating_one;
  std::vector<Oid> tables = catalog::list_relations();
  tables.append_range(txn::noted(txn::Change::Definition));
  for (const Oid table : tables) {
    if (!pg::is_lake_table(table) || pg::call(get_rel_persistence, table) == RELPERSISTENCE_TEMP)
      continue;
    if (!catalog::find_table(table) && node::is_remote(table)) continue;
    throw Error(sqlstate::kWrongState,
                "a database with lake tables of its own cannot become a compute node",
                fmt("It has {}.", pg::qualified_name(table)), "Use a new database.");
  }
}

void define_catalog_connection(const Call& call) {
  call.begin_admin_change();
  const auto address = with_arguments(own_address(), call, 0, {"host", "port", "dbname"});
  const std::string& port = address.at("port");
  if (port.find_first_not_of("0123456789") != std::string::npos || port.size() > 5 ||
      std::stoi(port) < 1 || std::stoi(port) > UINT16_MAX) {
    fail_argument("port must be a number from 1 to 65535");
  }
  catalog::LoginOptions here = own_address();
  if (is_this_host(address.at("host"))) here["host"] = address.at("host");
  if (address != here) {
    catalog::set_catalog_server(address, with_arguments({}, call, 3, {"user", "password"}));
    const node::Connection connection(catalog::find_login());
    if (connection.greeting().database != node::Greeting::own().database) {
      require_no_lake_tables();
      return;
    }
  }
  catalog::forget_catalog_server();
}

Datum is_node(const Call& /*call*/) { return BoolGetDatum(catalog::is_node()); }

}  // namespace

TARN_SQL_FUNCTION(define_catalog_connection)
TARN_SQL_FUNCTION(is_node)

}  // namespace tarn::metastore
