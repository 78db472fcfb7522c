// The engine compares text by its bytes. These refuse the collations under which that is wrong.
#pragma once

#include "pg/server.h"

namespace tarn::translate {

// Equal strings have equal bytes.
void require_deterministic(Oid collation);

// Strings sort as their bytes do.
void require_byte_order(Oid collation);

// Upper and lower case of ASCII letters are as in English; in Turkish they are not.
void require_plain_ascii_case(Oid collation);

}  // namespace tarn::translate
