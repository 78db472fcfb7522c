// The one exception that Tarn's own code raises. pg::entry turns it into a server error.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace tarn {

namespace sqlstate {
inline constexpr std::string_view kFeatureNotSupported = "0A000";
inline constexpr std::string_view kNumericValueOutOfRange = "22003";
inline constexpr std::string_view kDatetimeOverflow = "22008";
inline constexpr std::string_view kCharacterNotInRepertoire = "22021";
inline constexpr std::string_view kInvalidParameterValue = "22023";
inline constexpr std::string_view kBadFileFormat = "22P04";
inline constexpr std::string_view kUniqueViolation = "23505";
inline constexpr std::string_view kReadOnly = "25006";
inline constexpr std::string_view kDependentObjectsExist = "2BP01";
inline constexpr std::string_view kUndefinedSchema = "3F000";
inline constexpr std::string_view kSerializationFailure = "40001";
inline constexpr std::string_view kInsufficientPrivilege = "42501";
inline constexpr std::string_view kDuplicateColumn = "42701";
inline constexpr std::string_view kUndefinedColumn = "42703";
inline constexpr std::string_view kUndefinedObject = "42704";
inline constexpr std::string_view kDuplicateObject = "42710";
inline constexpr std::string_view kDatatypeMismatch = "42804";
inline constexpr std::string_view kWrongObjectType = "42809";
inline constexpr std::string_view kUndefinedFunction = "42883";
inline constexpr std::string_view kUndefinedTable = "42P01";
inline constexpr std::string_view kDuplicateSchema = "42P06";
inline constexpr std::string_view kDiskFull = "53100";
inline constexpr std::string_view kOutOfMemory = "53200";
inline constexpr std::string_view kProgramLimitExceeded = "54000";
inline constexpr std::string_view kWrongState = "55000";
inline constexpr std::string_view kLockNotAvailable = "55P03";
inline constexpr std::string_view kExternalRoutineFailed = "38000";
inline constexpr std::string_view kIoError = "58030";
inline constexpr std::string_view kUndefinedFile = "58P01";
inline constexpr std::string_view kInternalError = "XX000";
inline constexpr std::string_view kDataCorrupted = "XX001";
}  // namespace sqlstate

class Error : public std::runtime_error {
 public:
  Error(std::string_view sqlstate, const std::string& message, std::string detail = {},
        std::string hint = {})
      : std::runtime_error(message),
        sqlstate_(sqlstate),
        detail_(std::move(detail)),
        hint_(std::move(hint)) {}

  [[nodiscard]] std::string_view sqlstate() const { return sqlstate_; }
  [[nodiscard]] const std::string& detail() const { return detail_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }
  [[nodiscard]] bool is_about_a_file() const {
    return sqlstate_ == sqlstate::kUndefinedFile || sqlstate_ == sqlstate::kIoError;
  }

 private:
  std::string_view sqlstate_;  // one of the constants above
  std::string detail_;
  std::string hint_;
};

}  // namespace tarn
