#include "import/plan/plan.h"

#include "base/format.h"
#include "base/text.h"
#include "import/plan/matching.h"
#include "import/plan/notation.h"

namespace tarn::cli::importing {
namespace {

constexpr std::array<std::string_view, 3> kOrderNames{"day first", "month first", "year first"};
constexpr std::array<std::string_view, 3> kOrderFlags{"dmy", "mdy", "ymd"};

// A flag's value for each column.
template <typename T>
std::vector<std::optional<T>> spread(const Plan& plan, const ByColumn<T>& given,
                                     std::string_view flag) {
  std::vector<std::optional<T>> values(plan.columns.size());
  for (const auto& [name, value] : given) {  // the empty name sorts first
    if (name.empty()) {
      std::ranges::fill(values, value);
    } else {
      values[column_called(plan, name, flag)] = value;
    }
  }
  return values;
}

// One that holds the values of both, if that is plain without looking at them.
std::optional<ColumnType> common_type(const ColumnType& one, const ColumnType& other) {
  if (one == other) return one;
  const auto [narrow, wide] = std::ranges::minmax(one, other, {}, &ColumnType::family);
  if (wide.family <= Family::Bigint) return wide;
  return std::nullopt;
}

// The flag that would read numbers of this size as recent times, if the name speaks of times.
std::string flag_for_times(const std::string& name, const Evidence& evidence) {
  const auto is_in_name = [&](const char* word) { return ('_' + name + '_').contains(word); };
  constexpr std::array kWords{"_date_", "datum_", "_day_", "time_", "_timestamp_", "_ts_", "_at_"};
  if (std::ranges::none_of(kWords, is_in_name)) return "";
  const int digits = evidence.numbers.integer_digits;
  if (digits == 8) return fmt("--type {}=date", name);
  const std::string_view unit = digits == 5    ? "excel"
                                : digits == 10 ? "s"
                                : digits == 13 ? "ms"
                                               : "";
  return unit.empty() ? "" : fmt("--epoch {}={}", name, unit);
}

// The sort code 20-12-34 is no date, and version 1.10 is not 1.1.
bool would_spoil_codes(const std::string& name, const ColumnType& type, const Evidence& evidence) {
  const std::string_view last_word = std::string_view(name).substr(name.rfind('_') + 1);
  if (last_word != "code" && last_word != "version") return false;
  return type.scale > 0 || (type.family == Family::Date && evidence.has_short_years);
}

// What all files say of a column.
struct Testimony {
  Evidence evidence;
  size_t files = 0;
  size_t filled_files = 0;
  std::optional<ColumnType> declared;  // by all that have values in it, if any has
  bool has_declared_text = false;
  bool has_declared_other = false;
  std::optional<Error> mark_doubt;
  std::optional<Error> order_doubt;
  std::vector<std::string> number_notes;
  std::vector<std::string> date_notes;
};

class Planner {
 public:
  Planner(std::span<const FileSurvey> files, const PlanOptions& options,
          const std::optional<std::vector<TableColumn>>& table)
      : files_(files),
        options_(options),
        is_new_(!table),
        plan_(match_columns(files, options, table)),
        judge_(files),
        types_(spread(plan_, options.types, "--type")),
        marks_(spread(plan_, options.marks, "--decimal")),
        orders_(spread(plan_, options.orders, "--date-order")),
        epochs_(spread(plan_, options.epochs, "--epoch")),
        testimonies_(plan_.columns.size()) {}

  Plan plan() {
    for (size_t file = 0; file < files_.size(); ++file) {
      const bool quotes_all =
          std::ranges::any_of(files_[file].profiles, &Profile::has_needless_quotes);
      for (Mapping& mapping : plan_.files[file]) hear(file, mapping, quotes_all);
    }
    for (size_t column = 0; column < plan_.columns.size(); ++column) {
      is_new_ ? choose_type(column) : check_type(column);
      describe(column);
    }
    if (!options_.time_column.empty()) choose_time_column();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] std::string place(const Example& example) const {
    return files_.size() == 1 ? fmt("line {}", example.line)
                              : fmt("{}, line {}", files_[example.file].name, example.line);
  }

  [[nodiscard]] Error doubt(const Example& example, size_t column, const std::string& question,
                            const std::string& hint) const {
    return {sqlstate::kBadFileFormat,
            fmt("{}, line {}, column {}: {} {}", files_[example.file].name, example.line,
                plan_.columns[column].name, example.excerpt, question),
            {},
            hint};
  }

  void hear(size_t file, Mapping& mapping, bool quotes_all) {
    const Profile& profile = files_[file].profiles[mapping.field];
    Testimony& testimony = testimonies_[mapping.column];
    mapping.notation = {choose_mark(file, mapping), choose_order(file, mapping),
                        epochs_[mapping.column], profile.currency(),
                        profile.has_bare_cells() || !quotes_all};
    testimony.evidence.merge(
        profile.evidence({mapping.notation.mark, marks_[mapping.column].has_value(),
                          mapping.notation.order, orders_[mapping.column].has_value()}));
    if (!profile.currency().empty()) {
      add_note(testimony.number_notes, fmt("without the {}", profile.currency()));
    }
    const std::optional<ColumnType>& declared = files_[file].fields[mapping.field].declared;
    if (testimony.files++ == 0) testimony.declared = declared;
    // A writer that has seen only NULLs must guess the type.
    if (!profile.has_values()) return;
    if (testimony.filled_files++ == 0) {
      testimony.declared = declared;
    } else if (testimony.declared) {
      testimony.declared = declared ? common_type(*testimony.declared, *declared) : std::nullopt;
    }
    testimony.has_declared_text |=
        declared && declared->family == Family::Text && profile.has_values();
    testimony.has_declared_other |= declared && declared->family == Family::Other;
  }

  DecimalMark choose_mark(size_t file, const Mapping& mapping) {
    const auto& question = files_[file].profiles[mapping.field].marks();
    Testimony& testimony = testimonies_[mapping.column];
    const Verdict verdict = marks_[mapping.column] ? Verdict{*marks_[mapping.column]}
                                                   : judge_.mark_of(file, mapping.field);
    if (!verdict.rivals.empty() && !testimony.mark_doubt) {
      testimony.mark_doubt =
          doubt(*question.doubt, mapping.column, "could have decimals or thousands",
                "Pass --decimal point if a half is written 0.5, or --decimal "
                "comma if it is written 0,5.");
    }
    if (question.matters && verdict.choice == DecimalMark::Comma) {
      add_note(testimony.number_notes, "decimal comma");
    }
    return verdict.choice;
  }

  std::optional<DateOrder> choose_order(size_t file, const Mapping& mapping) {
    const auto& question = files_[file].profiles[mapping.field].orders();
    if (!question.matters) return orders_[mapping.column];
    Testimony& testimony = testimonies_[mapping.column];
    const Verdict verdict = orders_[mapping.column] ? Verdict{*orders_[mapping.column]}
                                                    : judge_.order_of(file, mapping.field);
    if (!verdict.rivals.empty() && !testimony.order_doubt) {
      const auto list = [&](const auto& words, std::string_view between) {
        return join(verdict.rivals, between, [&](DateOrder order) { return words[size_t(order)]; });
      };
      testimony.order_doubt =
          doubt(*question.doubt, mapping.column, "could be " + list(kOrderNames, " or "),
                fmt("Pass --date-order {}.", list(kOrderFlags, " or --date-order ")));
    }
    add_note(testimony.date_notes, std::string(kOrderNames[size_t(verdict.choice)]));
    return verdict.choice;
  }

  void choose_type(size_t index) {
    Plan::Column& column = plan_.columns[index];
    const Testimony& testimony = testimonies_[index];
    if (types_[index]) {
      column.type = *types_[index];
      return;
    }
    if (epochs_[index]) {
      const bool is_whole = testimony.evidence.numbers.scale == 0;
      column.type = ColumnType::named(epochs_[index] < Epoch::Excel ? "timestamptz"
                                      : is_whole                    ? "date"
                                                                    : "timestamp");
    } else if (testimony.declared) {
      column.type = *testimony.declared;
    } else if (testimony.has_declared_other) {
      refuse(fmt("column {} has different types in different files", column.name),
             fmt("Pass --type {}=TYPE.", column.name));
    } else {
      column.type = testimony.has_declared_text ? ColumnType::named("text") : infer(index);
    }
    if (options_.has_given_zone && column.type.family == Family::Timestamp) {
      column.type = ColumnType::named("timestamptz");
    }
  }

  ColumnType infer(size_t index) {
    Plan::Column& column = plan_.columns[index];
    const Testimony& testimony = testimonies_[index];
    const Evidence& evidence = testimony.evidence;
    const Inference inferred = infer_type(evidence);
    if (would_spoil_codes(column.name, inferred.type, evidence)) {
      column.notes.push_back(
          fmt("codes, by its name; else pass --type {}='{}'", column.name, inferred.type.sql));
      return ColumnType::named("text");
    }
    if (inferred.stray) {
      column.notes.push_back(fmt("not {}, since {} has {}", inferred.likely_type,
                                 place(*inferred.stray), inferred.stray->excerpt));
    } else if (evidence.code &&
               evidence[ValueKind::Number].count > evidence[ValueKind::Text].count) {
      column.notes.push_back(fmt("codes such as {}", evidence.code->excerpt));
    } else if (inferred.type.is_number()) {
      if (const std::string flag = flag_for_times(column.name, evidence); !flag.empty()) {
        column.notes.push_back("if these are times, pass " + flag);
      }
    } else if (evidence.has_only_digit_strings && evidence[ValueKind::Number].count > 0) {
      column.notes.push_back(
          fmt("the file holds its digits as text; for numbers pass --type {}=bigint", column.name));
    }
    if (inferred.type.has_date() && evidence.zoned && evidence.unzoned &&
        !options_.has_given_zone) {
      throw doubt(*evidence.unzoned, index,
                  fmt("has no time zone, but {} has one", evidence.zoned->excerpt),
                  "Name the zone of such times, as in --timezone Europe/Berlin.");
    }
    return inferred.type;
  }

  void check_type(size_t index) const {
    const Plan::Column& column = plan_.columns[index];
    const bool is_named = std::ranges::any_of(options_.types, [&](const auto& given) {
      return !given.first.empty() && column_called(plan_, given.first, "--type") == index;
    });
    const std::optional<Example>& code = testimonies_[index].evidence.code;
    if (!is_named && code && column.type.is_number()) {
      throw doubt(
          *code, index, fmt("looks like a code, which {} would not keep", column.type.sql),
          fmt("Make the column text with ALTER TABLE, or pass --type {}='{}' if these are numbers.",
              column.name, column.type.sql));
    }
    if (!is_named || types_[index]->sql == column.type.sql) return;
    refuse(fmt("--type: column {} exists, and is {}", column.name, column.type.sql),
           "Change it with ALTER TABLE, or import into a new table.");
  }

  void describe(size_t index) {
    Plan::Column& column = plan_.columns[index];
    const Testimony& testimony = testimonies_[index];
    const Evidence& evidence = testimony.evidence;
    const ColumnType& type = column.type;
    const auto is_currency = [](const std::string& note) { return note.starts_with("without"); };
    if (type.is_number() || epochs_[index]) {
      if (testimony.mark_doubt) throw Error(*testimony.mark_doubt);
      if (std::ranges::count_if(testimony.number_notes, is_currency) > 1) {
        refuse(fmt("column {} has different currencies in different files", column.name),
               fmt("Pass --type {}=text, or import the files apart.", column.name));
      }
      column.notes.append_range(testimony.number_notes);
    }
    if (type.has_date()) {
      if (testimony.order_doubt) throw Error(*testimony.order_doubt);
      column.notes.append_range(testimony.date_notes);
      if (evidence.has_short_years) column.notes.emplace_back("two-digit years are 1969 to 2068");
    }
    if (type.family == Family::TimestampTz) place_in_zone(index);
    if ((type.has_date() || type.family == Family::Time) && evidence.has_cut_times) {
      column.notes.emplace_back("cut to microseconds");
    }
    if (type.family < Family::Text && evidence.markers > 0) {
      column.notes.push_back(fmt("{} NULL for {}", evidence.markers, evidence.first_marker));
    }
    if (type.family == Family::Other) plan_.format = CopyFormat::Text;
    const auto is_taken = [](const auto& mappings) { return !mappings.empty(); };
    if (column.is_generated) {
      column.notes.emplace_back("generated");
    } else if (const size_t files = std::ranges::count_if(plan_.files, is_taken);
               testimony.files < files) {
      column.notes.push_back(testimony.files == 0
                                 ? "not in the input"
                                 : fmt("in {} of {} files", testimony.files, files));
    }
  }

  // The server has the rules of the zones, and applies them only to text.
  void place_in_zone(size_t index) {
    const Evidence& evidence = testimonies_[index].evidence;
    const bool has_numbers =
        evidence[ValueKind::Number].count > evidence.nans + evidence.infinities;
    const bool counts_utc = epochs_[index] && epochs_[index] < Epoch::Excel;
    if (!evidence.unzoned && (!has_numbers || counts_utc)) return;
    plan_.columns[index].notes.push_back(fmt("times without a zone are in {}", options_.zone));
    if (options_.zone != "UTC" && options_.zone != "Etc/UTC") plan_.format = CopyFormat::Text;
  }

  void choose_time_column() {
    const size_t index = column_called(plan_, options_.time_column, "--time-column");
    Plan::Column& column = plan_.columns[index];
    if (!column.type.has_date()) {
      refuse(fmt("--time-column: {} is {}, not a date or a timestamp{}{}", column.name,
                 column.type.sql, column.notes.empty() ? "" : "; ", join(column.notes, "; ")),
             column.type.is_number()
                 ? fmt("If it counts seconds since 1970, pass --epoch {}=s.", column.name)
                 : fmt("Pass --type {}=timestamp to see which rows are bad.", column.name));
    }
    column.is_required = true;
    plan_.time_column = index;
    plan_.years = testimonies_[index].evidence.years.count();
  }

  std::span<const FileSurvey> files_;
  const PlanOptions& options_;
  bool is_new_;
  Plan plan_;
  NotationJudge judge_;
  // By column:
  std::vector<std::optional<ColumnType>> types_;
  std::vector<std::optional<DecimalMark>> marks_;
  std::vector<std::optional<DateOrder>> orders_;
  std::vector<std::optional<Epoch>> epochs_;
  std::vector<Testimony> testimonies_;
};

}  // namespace

Plan make_plan(std::span<const FileSurvey> files, const PlanOptions& options,
               const std::optional<std::vector<TableColumn>>& table) {
  return Planner(files, options, table).plan();
}

}  // namespace tarn::cli::importing
