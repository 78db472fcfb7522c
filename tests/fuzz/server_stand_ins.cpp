// All that the fuzzed sources need of a running server.
#include "pg/guard.h"

extern "C" {
#include <parser/parser.h>

volatile sig_atomic_t InterruptPending = 0;
bool standard_conforming_strings = true;

void ProcessInterrupts() {}
}

void tarn::pg::detail::call(Thunk thunk, void* body) { thunk(body); }
