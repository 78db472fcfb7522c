// How the values of one PostgreSQL type are stored in files and seen by the engine.
//
// Every value survives. One that has no exact form in the stored type is *irregular*: it goes, as
// the bytes that a heap tuple would hold, into the column's exact field.
#pragma once

#include "pg/server.h"

#include "engine/chunk.h"
#include "model/column.h"

namespace tarn {

struct Codec {
  enum class Form : uint8_t {
    Same,  // booleans, integers and floats
    Numeric,
    Date,
    Time,
    Timestamp,
    Uuid,
    Interval,
    Text,
    Padded,   // char(n), without its trailing blanks
    Bytes,    // bytea
    Printed,  // as text, for the types whose text depends on no setting or catalog
    Raw,      // as in a heap tuple
  };

  // How the server holds a Datum.
  struct Shape {
    Oid type = InvalidOid;
    int16 length = -1;
    bool by_value = false;
    char alignment = TYPALIGN_INT;

    bool operator==(const Shape&) const = default;
  };

  Form form = Form::Raw;  // of the elements, for an array
  Type type;
  int padded_length = 0;  // 0 if the type has none
  PGFunction print = nullptr;
  PGFunction parse = nullptr;
  Shape shape;
  Shape element;

  bool operator==(const Codec&) const = default;

  [[nodiscard]] static Codec of(Oid type_oid, int32 typmod);

  // Appends a value that is not NULL, and returns about how many bytes that took. Leaves garbage in
  // the current memory context.
  size_t encode(Datum value, Column& values, Column& exact) const;

  // These allocate, so call them under pg::call. The value is not NULL.
  [[nodiscard]] Datum decode(const engine::Vector& values, size_t row) const;
  [[nodiscard]] Datum decode(const Column& values, size_t row) const;
  [[nodiscard]] Datum decode_exact(std::string_view bytes) const;
};

// The detoasted contents of a variable-length value.
[[nodiscard]] std::string_view payload_of(Datum value);

// Allocates, so call it under pg::call.
[[nodiscard]] Datum make_varlena(std::string_view payload, size_t trailing_blanks = 0);

}  // namespace tarn
