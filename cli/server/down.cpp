// tarn down: stops a private server, and keeps its data.
#include <iostream>

#include "common/command.h"
#include "server/cluster.h"
#include "server/process.h"

namespace tarn::cli::server {
namespace {

std::string down_folder;

Exit run_down() {
  forget_pg_variables();
  const Home home(down_folder, Home::IfNew::kRefuse);
  const Cluster cluster(home);
  const bool is_running = cluster.running_port().has_value();
  if (is_running) cluster.stop();
  std::cerr << "The server " << (is_running ? "is" : "was already") << " stopped. Its data is in "
            << home.path().string() << ".\n";
  return Exit::kOk;
}

const Registration kDown({
    .name = "down",
    .summary = "Stop the server of `tarn up`, and keep its data",
    .options = {{"DIR", "", "The server's folder; by default ~/.local/share/tarn", &down_folder}},
    .run = run_down,
});

}  // namespace
}  // namespace tarn::cli::server
