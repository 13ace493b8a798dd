#include <charconv>
#include <cmath>

#include "../learning.hpp"
#include "hteflow/base/parallel.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::cli {
namespace {

constexpr std::size_t kRowsPerPiece = 1024;

/// The samples to predict: formulas from the command line, or the rows of a table.
class Queries {
 public:
  Queries(const learn::Model& model, std::vector<std::string> formulas, const std::string& table,
          const std::string& formula_column)
      : formulas_(std::move(formulas)), needs_formula_(!model.elements().empty()) {
    std::vector<std::string> required = model.named_features();
    if (formulas_.empty() == table.empty()) throw InputError("give either formulas or --table");
    if (table.empty() && !required.empty()) {
      throw InputError("this model also needs {}; give them as columns of --table",
                       join(required, ", "));
    }
    if (table.empty()) return;
    const std::string formula = formula_column.empty() ? learn::kFormulaColumns : formula_column;
    if (needs_formula_) required.push_back(formula);
    table_ = Table::read(table, required);
    if (table_->rows() == 0) throw InputError(Location{table}, "the table has no rows");
    formula_column_ = table_->find(formula);
    cell_column_ = table_->find("prototype");
    for (const std::string& name : model.named_features())
      named_columns_.push_back(table_->column(name));
  }

  std::size_t size() const { return table_ ? table_->rows() : formulas_.size(); }

  /// Also gives the name under which the sample is printed.
  learn::Sample sample(std::size_t row, std::string& name) const {
    learn::Sample sample;
    if (!table_ || formula_column_)
      name = table_ ? table_->text(row, *formula_column_) : formulas_[row];
    if (needs_formula_) {
      try {
        sample.alloy = chem::Composition::parse(name);
      } catch (const InputError& error) {
        if (!table_) throw;
        throw InputError(table_->location(row), "{}", error.what());
      }
      name = sample.alloy->formula();
      sample.cell = sample.alloy->prototype();
    }
    if (name.empty()) name = table_->location(row).str();
    if (cell_column_) sample.cell = table_->text(row, *cell_column_);
    for (const std::size_t column : named_columns_) {
      const auto value = table_->number(row, column);
      if (!value)
        throw InputError(table_->location(row), "{} has no value", table_->columns()[column]);
      sample.named.push_back(*value);
    }
    return sample;
  }

 private:
  std::vector<std::string> formulas_;
  bool needs_formula_;
  std::optional<Table> table_;
  std::optional<std::size_t> formula_column_;
  std::optional<std::size_t> cell_column_;
  std::vector<std::size_t> named_columns_;
};

class Predict : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("MODEL", &model_path_, "A file that train wrote, or a campaign folder");
    arguments.optional("FORMULA", &formulas_, "Alloys of any composition");
    arguments.optional("--table", &table_, "Take the formulas or features from this CSV file");
    arguments.optional("--formula-column", &formula_column_,
                       "Where the formulas are, if not found");
    arguments.optional("--no-cell", &no_cell_,
                       "Leave out the bias learnt for each prototype's cell");
    arguments.optional("--csv", &csv_, "Print every field as CSV");
    arguments.optional("--threads", &threads_, "Results do not depend on it (all cores)");
  }

  int run(Output& output) override {
    const learn::Model model = load_model(model_path_);
    const Queries queries(model, formulas_, table_, formula_column_);
    // Nothing is printed until every row is known to be good.
    std::vector<Piece> pieces((queries.size() + kRowsPerPiece - 1) / kRowsPerPiece);
    parallel_for(pieces.size(), threads_,
                 [&](std::size_t i) { pieces[i] = predict_piece(model, queries, i); });

    std::vector<Json> records;
    std::size_t outside = 0;
    for (const Piece& piece : pieces) {
      outside += std::ranges::count_if(piece.estimates.notices,
                                       [](const auto& notice) { return !notice.empty(); });
      if (output.json()) {
        Output::print(json_lines(model, piece));
        continue;
      }
      for (std::size_t row = 0; row < piece.names.size(); ++row) {
        records.emplace_back(Json{{"formula", piece.names[row]}})
            .update(model.record(piece.estimates, row));
      }
      if (csv_) Output::print(csv_lines(std::exchange(records, {}), &piece == pieces.data()));
    }
    if (!records.empty()) print_table(model, records);
    Output::note(fmt::format("predicted by a model{}, not computed",
                             model.engine().empty() ? "" : " of " + model.engine() + " data"));
    if (outside > 0)
      Output::note(fmt::format("{} of {} lie outside the training data", outside, queries.size()));
    return 0;
  }

 private:
  struct Piece {
    std::vector<std::string> names;
    learn::Estimates estimates;
  };

  Piece predict_piece(const learn::Model& model, const Queries& queries, std::size_t index) const {
    const std::size_t first = index * kRowsPerPiece;
    Piece piece{std::vector<std::string>(std::min(kRowsPerPiece, queries.size() - first))};
    std::vector<learn::Sample> samples(piece.names.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i] = queries.sample(first + i, piece.names[i]);
      if (no_cell_) samples[i].cell.clear();
    }
    piece.estimates = model.predict(samples);
    return piece;
  }

  /// The fields of Model::record. Building each as a Json object would take longer than predicting.
  static std::string json_lines(const learn::Model& model, const Piece& piece) {
    std::vector<std::string> keys;
    for (const std::string& field : model.fields()) keys.push_back("," + dump(field) + ":");
    std::string text;
    std::array<char, 32> digits{};
    for (std::size_t row = 0; row < piece.names.size(); ++row) {
      text += R"({"formula":)" + dump(piece.names[row]);
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const double value = piece.estimates.values(row, i);
        const std::string_view number(digits.data(),
                                      std::to_chars(digits.begin(), digits.end(), value).ptr);
        text.append(keys[i]).append(std::isfinite(value) ? number : "null");
      }
      const std::string& notice = piece.estimates.notices[row];
      text += R"(,"outside_training_data":)";
      text += notice.empty() ? R"(false,"notice":null)" : R"(true,"notice":)" + dump(notice);
      text += "}\n";
    }
    return text;
  }

  /// Each value shares a column with its standard deviation.
  static void print_table(const learn::Model& model, std::vector<Json> records) {
    std::vector<Column> columns{{"formula"}};
    for (std::size_t i = 0; i < model.fields().size(); i += 2) {
      const std::string& field = model.fields()[i];
      const int decimals = decimals_for(records, field);
      for (Json& record : records) {
        const auto value = learn::number_in(record, field);
        const auto deviation = learn::number_in(record, field + "_std");
        if (value && deviation)
          record[field] = fmt::format("{0:.{2}f}+-{1:.{2}f}", *value, *deviation, decimals);
      }
      columns.push_back({field, decimals});
    }
    columns.push_back({"notice"});
    Output::print(format_table(records, columns));
  }

  std::string model_path_;
  std::vector<std::string> formulas_;
  std::string table_;
  std::string formula_column_;
  bool no_cell_ = false;
  bool csv_ = false;
  int threads_ = 0;
};

const Registered<Predict> kPredict("predict", Group::learning,
                                   "Predict properties, with uncertainties");

}  // namespace
}  // namespace hteflow::cli
