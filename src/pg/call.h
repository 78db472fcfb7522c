// One call of an SQL function of Tarn's: its arguments, and the rows that it returns.
#pragma once

#include "pg/json.h"
#include "pg/memory.h"

namespace tarn::pg {

class Call {
 public:
  Call(const char* name, FunctionCallInfo info) : name_(name), info_(info) {}

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] FunctionCallInfo info() const { return info_; }

  // These throw for NULL.
  [[nodiscard]] Datum datum(int index) const;
  [[nodiscard]] std::string text(int index) const;
  [[nodiscard]] bool flag(int index) const { return DatumGetBool(datum(index)); }

  [[nodiscard]] Oid type(int index) const;
  // By name, for the transaction log.
  [[nodiscard]] JsonObject arguments() const;

  void require_admin() const;
  void require_writable() const;
  // Both, as most functions of the metastore need.
  void begin_admin_change() const;

  // To be returned for NULL.
  [[nodiscard]] Datum null() const {
    info_->isnull = true;
    return 0;
  }

  // For a function that returns a set: once, and then for each row. Nothing stands for NULL.
  void begin_rows() const;
  void add_row(std::initializer_list<std::optional<Datum>> columns) const;
  // Of a query that runs under the active snapshot.
  void add_rows_of(const std::string& query) const;

 private:
  const char* name_;
  FunctionCallInfo info_;
};

[[nodiscard]] Datum text_datum(const std::string& text);

[[noreturn]] void fail_argument(const std::string& message, std::string hint = {});
void notice(int level, const std::string& message);

template <typename Result>
Datum run(Result (*body)(const Call&), const Call& call) {
  return entry([&]() -> Datum {
    if constexpr (std::is_void_v<Result>) {
      body(call);
      return 0;
    } else {
      return body(call);
    }
  });
}

}  // namespace tarn::pg

// Exports `name(const Call&)`, which returns nothing or a Datum, as tarn_<name>.
#define TARN_SQL_FUNCTION(name)                                                                 \
  extern "C" {                                                                                  \
  PG_FUNCTION_INFO_V1(tarn_##name);                                                             \
  Datum tarn_##name(FunctionCallInfo fcinfo) { return pg::run(name, pg::Call(#name, fcinfo)); } \
  }
