#include "serve/openapi.h"

#include "base/text.h"
#include "common/encoding.h"
#include "common/json.h"

namespace tarn::cli::serve {
namespace {

constexpr const char* kDocument = R"({
  "openapi": "3.1.0",
  "info": {
    "title": "Tarn's data catalog",
    "description": "Under /api/v1, documents follow the JSON schemas of OpenMetadata 0.9."
  },
  "security": [{"postgres": []}],
  "components": {
    "securitySchemes": {
      "postgres": {"type": "http", "scheme": "basic", "description": "A PostgreSQL login"}
    },
    "schemas": {
      "Error": {
        "type": "object",
        "required": ["code", "message"],
        "properties": {"code": {"type": "integer"}, "message": {"type": "string"}}
      }
    }
  }
})";

constexpr const char* kResponses = R"({
  "200": {"description": "Success"},
  "default": {
    "description": "400 bad input, 401 no login, 403 not allowed, 404 missing or invisible",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
  }
})";

Json parameters_of(const Route& route) {
  Json parameters = Json::array();
  for (const std::string& segment : split(route.path, '/')) {
    if (!segment.starts_with('{')) continue;
    parameters.push_back({{"name", segment.substr(1, segment.size() - 2)},
                          {"in", "path"},
                          {"required", true},
                          {"schema", {{"type", "string"}}}});
  }
  for (const QueryParameter& parameter : route.query) {
    parameters.push_back({{"name", parameter.name},
                          {"in", "query"},
                          {"description", parameter.description},
                          {"schema", Json::parse(parameter.schema)}});
  }
  return parameters;
}

}  // namespace

std::string openapi_document(std::span<const Route> routes) {
  Json document = Json::parse(kDocument);
  document["info"]["version"] = TARN_VERSION;
  for (const Route& route : routes) {
    Json& operation = document["paths"][route.path][ascii_lower(route.method)];
    operation = {{"summary", route.summary},
                 {"parameters", parameters_of(route)},
                 {"responses", Json::parse(kResponses)}};
    operation["responses"]["200"]["content"][route.media_type] = Json::object();
    if (route.body.media_type.empty()) continue;
    Json& body = operation["requestBody"];
    body = {{"required", true}, {"description", route.body.description}};
    body["content"][route.body.media_type]["schema"] = Json::parse(route.body.schema);
  }
  return to_text(document);
}

}  // namespace tarn::cli::serve
