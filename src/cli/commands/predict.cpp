
#include <algorithm>
#include "../learning.hpp"
#include "../predictions.hpp"
#include "hteflow/base/parallel.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::cli {
namespace {

constexpr std::size_t kRowsPerPiece = 1024;
constexpr std::size_t kPiecesAtOnce = 32;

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
    std::vector<Predictions> pieces((queries.size() + kRowsPerPiece - 1) / kRowsPerPiece);
    parallel_for(pieces.size(), threads_,
                 [&](std::size_t i) { pieces[i] = predict_piece(model, queries, i); });

    std::size_t outside = 0;
    for (const Predictions& piece : pieces) {
      outside += std::ranges::count_if(piece.estimates.notices,
                                       [](const auto& notice) { return !notice.empty(); });
    }
    for (std::size_t first = 0; first < pieces.size(); first += kPiecesAtOnce) {
      std::vector<std::string> texts(std::min(kPiecesAtOnce, pieces.size() - first));
      parallel_for(texts.size(), threads_, [&](std::size_t i) {
        texts[i] = text_of(model, pieces[first + i], first + i == 0, output);
      });
      for (const std::string& text : texts) Output::print(text);
    }
    Output::note(fmt::format("predicted by a model{}, not computed",
                             model.engine().empty() ? "" : " of " + model.engine() + " data"));
    if (outside > 0)
      Output::note(fmt::format("{} of {} lie outside the training data", outside, queries.size()));
    return 0;
  }

 private:
  Predictions predict_piece(const learn::Model& model, const Queries& queries,
                            std::size_t index) const {
    const std::size_t first = index * kRowsPerPiece;
    Predictions piece{std::vector<std::string>(std::min(kRowsPerPiece, queries.size() - first))};
    std::vector<learn::Sample> samples(piece.names.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i] = queries.sample(first + i, piece.names[i]);
      if (no_cell_) samples[i].cell.clear();
    }
    piece.estimates = model.predict(samples);
    return piece;
  }

  std::string text_of(const learn::Model& model, const Predictions& piece, bool first,
                      const Output& output) const {
    if (output.json()) return json_lines(model, piece);
    return csv_ ? csv_rows(model, piece, first) : aligned_table(model, piece);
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
