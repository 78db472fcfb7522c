#pragma once

#include "pg/server.h"

namespace tarn::access {

// Refuses a template with tables on other storages, where two databases cannot both write.
void check_template(const CreatedbStmt* statement);

// Gives a database that has just been created its own links to its template's files.
void copy_template_storage(const CreatedbStmt* statement);

}  // namespace tarn::access
