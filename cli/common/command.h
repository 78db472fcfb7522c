// How a subcommand describes itself to main.cpp, the only file that includes the parser.
//
// A subcommand is one file that defines a `const Registration`.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tarn::cli {

enum class Exit { kOk = 0, kFailed = 1, kUsage = 2, kNoDatabase = 3 };

// Ends the command with a message on standard error.
class Fatal : public std::runtime_error {
 public:
  Fatal(Exit status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] Exit status() const { return status_; }

 private:
  Exit status_;
};

struct BoundedInt {
  int* value;
  int min;
  int max;
};

struct Option {
  std::string names;        // such as "-d,--dbname"
  std::string placeholder;  // for the value, in the help
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*, BoundedInt> target;
  bool required = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<Exit()> run;
};

inline std::vector<Command>& commands() {
  static std::vector<Command> all;
  return all;
}

struct Registration {
  explicit Registration(Command command) { commands().push_back(std::move(command)); }
};

}  // namespace tarn::cli
