// Running PostgreSQL's programs.
#pragma once

#include <string>
#include <vector>

namespace tarn::cli::server {

// Runs a program of the installation that this command belongs to, without a shell. Throws Fatal,
// with what it printed, unless it succeeds.
void run_program(const std::string& name, std::vector<std::string> arguments);

// Removes each PG* variable: they describe some other server. Returns their names.
std::vector<std::string> forget_pg_variables();

}  // namespace tarn::cli::server
