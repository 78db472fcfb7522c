#include "convert/row_converter.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
}

namespace tarn {
namespace {

// As an assignment, else as an explicit cast, else through text. Runs under pg::call.
ExprState* prepare_cast(const FormData_pg_attribute& from, const FormData_pg_attribute& to) {
  CaseTestExpr* input = makeNode(CaseTestExpr);
  input->typeId = from.atttypid;
  input->typeMod = from.atttypmod;
  input->collation = get_typcollation(from.atttypid);
  const auto cast = [](Node* value, Oid type, int32 typmod, CoercionContext context) {
    return coerce_to_target_type(nullptr, value, exprType(value), type, typmod, context,
                                 COERCE_IMPLICIT_CAST, -1);
  };
  Node* value = reinterpret_cast<Node*>(input);
  Node* result = cast(value, to.atttypid, to.atttypmod, COERCION_ASSIGNMENT);
  if (result == nullptr) result = cast(value, to.atttypid, to.atttypmod, COERCION_EXPLICIT);
  if (result == nullptr) result = cast(value, to.atttypid, to.atttypmod, COERCION_PLPGSQL);
  assign_expr_collations(make_parsestate(nullptr), result);
  return ExecInitExpr(expression_planner(reinterpret_cast<Expr*>(result)), nullptr);
}

}  // namespace

RowConverter::RowConverter(TupleDesc from, TupleDesc to, bool is_utf8)
    : from_(from),
      recodes_(is_utf8 && GetDatabaseEncoding() != PG_UTF8),
      casts_(to->natts),
      context_(pg::call(CreateStandaloneExprContext)),
      result_(to) {
  for (int i = 0; i < std::min(from->natts, to->natts); ++i) {
    const FormData_pg_attribute& before = *TupleDescAttr(from, i);
    const FormData_pg_attribute& after = *TupleDescAttr(to, i);
    if (after.attisdropped ||
        (before.atttypid == after.atttypid && before.atttypmod == after.atttypmod)) {
      continue;
    }
    casts_[i] = pg::call(prepare_cast, before, after);
  }
}

// Runs under pg::call.
Datum RowConverter::recode(Datum value, Oid type) const {
  const Oid element = get_element_type(type);
  const Oid scalar = element != InvalidOid ? element : type;
  if (!recodes_ || (scalar != TEXTOID && scalar != JSONOID && scalar != JSONBOID)) return value;
  Oid function = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &function, &is_varlena);
  const char* utf8 = OidOutputFunctionCall(function, value);
  Oid parameter = InvalidOid;
  getTypeInputInfo(type, &function, &parameter);
  return OidInputFunctionCall(
      function, pg_any_to_server(utf8, static_cast<int>(strlen(utf8)), PG_UTF8), parameter, -1);
}

const TupleTableSlot* RowConverter::convert(const TupleTableSlot* row) {
  ResetExprContext(context_);
  const pg::SwitchContext for_the_row(context_->ecxt_per_tuple_memory);
  pg::call([&] {
    ExecClearTuple(result_.get());
    TupleDesc to = result_->tts_tupleDescriptor;
    for (int i = 0; i < to->natts; ++i) {
      Datum& value = result_->tts_values[i];
      bool& is_null = result_->tts_isnull[i];
      if (i >= from_->natts) {
        value = getmissingattr(to, i + 1, &is_null);
        continue;
      }
      is_null = row->tts_isnull[i] || TupleDescAttr(to, i)->attisdropped;
      value = is_null || !recodes_ ? row->tts_values[i]
                                   : recode(row->tts_values[i], TupleDescAttr(from_, i)->atttypid);
      if (casts_[i] == nullptr) continue;
      context_->caseValue_datum = value;
      context_->caseValue_isNull = is_null;
      value = ExecEvalExpr(casts_[i], context_, &is_null);
    }
    ExecStoreVirtualTuple(result_.get());
  });
  return result_.get();
}

}  // namespace tarn
