// The hooks through which the access method learns of DDL and keeps parallel workers away.
#pragma once

namespace tarn::access {

void install_object_hook();
void install_utility_hook();
void install_executor_hook();

}  // namespace tarn::access
