#include "export/result_types.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/text.h"

namespace tarn::cli::exporting {
namespace {

struct KnownType {
  unsigned oid;
  unsigned array_oid;
  Kind kind;
};

// PostgreSQL never changes the OIDs of its own types.
constexpr auto kKnownTypes = std::to_array<KnownType>({
    {16, 1000, Kind::Boolean},
    {21, 1005, Kind::Int16},
    {23, 1007, Kind::Int32},
    {20, 1016, Kind::Int64},
    {700, 1021, Kind::Float32},
    {701, 1022, Kind::Float64},
    {1700, 1231, Kind::NumericText},
    {1082, 1182, Kind::Date},
    {1083, 1183, Kind::Time},
    {1114, 1115, Kind::Timestamp},
    {1184, 1185, Kind::TimestampTz},
    {2950, 2951, Kind::Uuid},
    {25, 1009, Kind::Text},
    {1043, 1015, Kind::Text},
    {114, 199, Kind::Json},
    {3802, 3807, Kind::Json},
    {17, 1001, Kind::Blob},
});

// Gives each NumericText the decimal type that holds all of its values, if there is one.
void measure_numerics(db::Connection& connection, const std::string& query,
                      std::vector<Field>& fields) {
  std::vector<Field*> open;
  for (Field& field : fields) {
    if (field.type.is(Kind::NumericText)) open.push_back(&field);
  }
  if (open.empty()) return;
  const auto measures = [](const Field* field) {
    // For a domain, another role's function of the same name would fit better.
    return fmt("coalesce(max(scale({0})), 0), coalesce(trunc(max(abs({0}))), 0)",
               fmt("c{}::numeric", field->id));
  };
  const auto alias = [](const Field& field) { return fmt("c{}", field.id); };
  const db::Row found =
      connection.rows(fmt("SELECT {} FROM ({}\n) q ({})", join(open, ", ", measures), query,
                          join(fields, ", ", alias)))[0];
  for (size_t i = 0; i < open.size(); ++i) {
    const int scale = std::stoi(*found[2 * i]);
    const std::optional<Decimal> largest = parse_decimal(*found[(2 * i) + 1]);  // or NaN
    if (!largest) continue;
    const int digits = count_digits(largest->unscaled) + scale;
    if (digits > kMaxDigits) continue;
    open[i]->type = {Kind::Decimal, digits <= kMaxNarrowDigits ? kMaxNarrowDigits : kMaxDigits,
                     scale};
  }
}

}  // namespace

Type type_of(const db::ResultColumn& column) {
  const auto* known = std::ranges::find_if(kKnownTypes, [&](const KnownType& type) {
    return type.oid == column.type || type.array_oid == column.type;
  });
  if (known == kKnownTypes.end()) return {Kind::Text};
  Type type{.kind = known->kind, .is_list = known->array_oid == column.type};
  constexpr int kModifierOffset = 4;
  if (type.kind != Kind::NumericText || column.modifier < kModifierOffset) return type;
  const int precision = (column.modifier - kModifierOffset) >> 16;
  const int scale = (column.modifier - kModifierOffset) & 0x7FF;  // large, if it is negative
  if (precision > kMaxDigits || scale > precision) return type;
  return {Kind::Decimal, precision, scale, type.is_list};
}

std::vector<Field> fields_of(db::Connection& connection, const std::string& query) {
  std::vector<Field> fields;
  std::set<std::string> taken;
  for (const db::ResultColumn& column : db::describe(connection, query)) {
    std::string name = column.name;
    for (int number = 2; !taken.insert(ascii_lower(name)).second; ++number) {
      name = fmt("{}_{}", column.name, number);
    }
    fields.emplace_back(static_cast<int>(fields.size()), name, type_of(column));
  }
  measure_numerics(connection, query, fields);
  return fields;
}

}  // namespace tarn::cli::exporting
