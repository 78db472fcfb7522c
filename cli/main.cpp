// Parses the command line, and runs the subcommand that it names.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>

#include "common/command.h"

namespace tarn::cli {
namespace {

CLI::Option* add(CLI::App& parser, const Option& option, bool* flag) {
  return parser.add_flag(option.names, *flag, option.help);
}

CLI::Option* add(CLI::App& parser, const Option& option, BoundedInt number) {
  return parser.add_option(option.names, *number.value, option.help)
      ->check(CLI::Range(number.min, number.max).description(""))
      ->capture_default_str();
}

CLI::Option* add(CLI::App& parser, const Option& option, std::string* text) {
  return parser.add_option(option.names, *text, option.help)->capture_default_str();
}

CLI::Option* add(CLI::App& parser, const Option& option, std::vector<std::string>* texts) {
  return parser.add_option(option.names, *texts, option.help);
}

bool is_named(const Option& option) { return option.names.starts_with('-'); }

Exit run(int argc, char** argv) {
  CLI::App parser("Tarn, a lakehouse inside PostgreSQL.", "tarn");
  parser.set_help_flag("--help", "Show this help");  // -h is the host, as in psql
  parser.set_version_flag("-V,--version", "tarn " TARN_VERSION, "Show the version");
  parser.require_subcommand(0, 1);
  for (const Command& command : commands()) {
    CLI::App& subparser = *parser.add_subcommand(command.name, command.summary);
    const bool has_operands = !std::ranges::all_of(command.options, is_named);
    for (const Option& option : command.options) {
      CLI::Option* added =
          std::visit([&](auto target) { return add(subparser, option, target); }, option.target);
      added->type_name(option.placeholder)->required(option.required);
      // An option that can be repeated would else take the operands after it too.
      if (has_operands && is_named(option)) added->allow_extra_args(false);
    }
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? Exit::kOk : Exit::kUsage;
  }
  for (const Command& command : commands()) {
    if (parser.got_subcommand(command.name)) return command.run();
  }
  std::cerr << parser.help();
  return Exit::kUsage;
}

}  // namespace
}  // namespace tarn::cli

int main(int argc, char** argv) {
  using tarn::cli::Exit;
  std::signal(SIGPIPE, SIG_IGN);  // a peer that hangs up is an error of one write
  try {
    return std::to_underlying(tarn::cli::run(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "tarn: " << error.what() << '\n';
    const auto* fatal = dynamic_cast<const tarn::cli::Fatal*>(&error);
    return std::to_underlying(fatal ? fatal->status() : Exit::kFailed);
  }
}
