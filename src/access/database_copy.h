#pragma once

#include "pg/server.h"

namespace tarn::access {

// Gives a database that has just been created its own links to its template's files.
void copy_template_storage(const CreatedbStmt* statement);

}  // namespace tarn::access
