#include "catalog/column_types.h"

#include "convert/codec.h"
#include "pg/guard.h"
#include "pg/nodes.h"

namespace tarn::catalog {
namespace {

constexpr int32 numeric_typmod(int precision, int scale) {
  return (precision * 0x10000) + scale + VARHDRSZ;
}

const std::vector<ColumnType>& named_types() {
  static const std::vector<ColumnType> kTypes{
      {"int8", INT2OID, -1, true, {{INT8_MIN, INT8_MAX}}},
      {"int16", INT2OID},
      {"int32", INT4OID},
      {"int64", INT8OID},
      {"uint8", INT2OID, -1, true, {{0, UINT8_MAX}}},
      {"uint16", INT4OID, -1, true, {{0, UINT16_MAX}}},
      {"uint32", INT8OID, -1, true, {{0, UINT32_MAX}}},
      {"uint64", NUMERICOID, numeric_typmod(20, 0), true, {{0, UINT64_MAX}}},
      {"float32", FLOAT4OID},
      {"float64", FLOAT8OID},
      {"numeric", NUMERICOID},
      {"boolean", BOOLOID},
      {"date", DATEOID},
      {"time", TIMEOID},
      {"timetz", TIMETZOID},
      {"timestamp", TIMESTAMPOID},
      {"timestamp_s", TIMESTAMPOID, 0},
      {"timestamp_ms", TIMESTAMPOID, 3},
      {"timestamp_ns", TIMESTAMPOID, -1, true},
      {"timestamptz", TIMESTAMPTZOID},
      {"interval", INTERVALOID},
      {"uuid", UUIDOID},
      {"varchar", TEXTOID},
      {"blob", BYTEAOID},
      {"json", JSONOID},
  };
  return kTypes;
}

std::optional<ColumnType> find_decimal(const std::string& name) {
  int precision = 0;
  int scale = 0;
  int length = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): two digits cannot overflow
  if (sscanf(name.c_str(), "decimal( %2d , %2d )%n", &precision, &scale, &length) != 2 ||
      std::cmp_not_equal(length, name.size()) || precision < 1 || precision > kMaxDigits ||
      scale < 0 || scale > precision) {
    return std::nullopt;
  }
  return ColumnType{fmt("decimal({},{})", precision, scale), NUMERICOID,
                    numeric_typmod(precision, scale)};
}

std::string unmarked_name(const FormData_pg_attribute& form) {
  const Codec codec = Codec::of(form.atttypid, form.atttypmod);
  const bool is_only_carried =
      codec.form == Codec::Form::Raw || codec.shape.type == MONEYOID ||
      (codec.form == Codec::Form::Printed && codec.type.kind != Kind::Json);
  if (codec.shape.type == TIMETZOID) return "timetz";
  if (form.atttypid == TIMESTAMPOID && form.atttypmod == 0) return "timestamp_s";
  if (form.atttypid == TIMESTAMPOID && form.atttypmod == 3) return "timestamp_ms";
  if (!is_only_carried) return codec.type.catalog_name();
  return pg::call(format_type_with_typemod, form.atttypid, form.atttypmod);
}

}  // namespace

std::optional<ColumnType> find_column_type(const std::string& name) {
  constexpr std::string_view kList = "list<";
  if (name.starts_with(kList) && name.ends_with('>') && !name.ends_with(">>")) {
    const auto element =
        find_column_type(name.substr(kList.size(), name.size() - kList.size() - 1));
    if (!element) return std::nullopt;
    return ColumnType{name, pg::call(get_array_type, element->type), element->typmod};
  }
  const auto found = std::ranges::find(named_types(), name, &ColumnType::name);
  return found != named_types().end() ? *found : find_decimal(name);
}

bool widens_to(std::string_view from, std::string_view to) {
  using Family = std::array<std::string_view, 4>;
  constexpr std::array kFamilies{Family{"int8", "int16", "int32", "int64"},
                                 Family{"uint8", "uint16", "uint32", "uint64"},
                                 Family{"float32", "float64"}};
  return std::ranges::any_of(kFamilies, [&](const Family& family) {
    return std::ranges::contains(std::ranges::find(family, from), family.end(), to);
  });
}

std::map<int, std::string> column_types(Relation relation) {
  std::map<int, std::string> names;
  for (int i = 0; i < relation->rd_att->natts; ++i) {
    const FormData_pg_attribute& form = *TupleDescAttr(relation->rd_att, i);
    if (!form.attisdropped) names[form.attnum] = unmarked_name(form);
  }
  for (const TypeMark& mark : type_marks(relation)) {
    // ALTER COLUMN TYPE leaves the constraint, which then means nothing.
    const auto marked = find_column_type(mark.type_name);
    const FormData_pg_attribute& form = *TupleDescAttr(relation->rd_att, mark.column - 1);
    if (marked && marked->is_marked && marked->type == form.atttypid &&
        marked->typmod == form.atttypmod) {
      names[mark.column] = marked->name;
    }
  }
  return names;
}

std::vector<TypeMark> type_marks(Relation relation) {
  std::vector<TypeMark> marks;
  const TupleConstr* constraints = relation->rd_att->constr;
  for (int i = 0; constraints != nullptr && i < constraints->num_check; ++i) {
    const auto* test = static_cast<Node*>(pg::call(stringToNode, constraints->check[i].ccbin));
    if (!pg::is_call_of(test, "metastore", "fits")) continue;
    const auto* column = pg::nth<Var>(pg::as<FuncExpr>(test)->args, 0);
    const auto* name = pg::nth<Const>(pg::as<FuncExpr>(test)->args, 1);
    if (!IsA(column, Var) || column->varattno < 1 || !IsA(name, Const) || name->constisnull)
      continue;
    marks.push_back({constraints->check[i].ccname, column->varattno,
                     std::string(payload_of(name->constvalue))});
  }
  return marks;
}

}  // namespace tarn::catalog
