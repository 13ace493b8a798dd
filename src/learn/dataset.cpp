#include "dataset.hpp"

#include <algorithm>
#include <set>

#include "hteflow/base/text.hpp"
#include "hteflow/learn/rows.hpp"
#include "numeric.hpp"

namespace hteflow::learn {
namespace {

/// Squares and sums of larger values would overflow on the way.
constexpr double kLargestValue = 1e100;

std::string row_name(const Json& row) {
  const std::string formula = text_in(names_of(row), "formula");
  return formula.empty() ? text_in(row, "location") : formula;
}

class RowJudge {
 public:
  RowJudge(const std::string& target, const TrainOptions& options)
      : target_(target),
        of_engine_(depends_on_engine(target)),
        options_(options),
        named_(named_features(options.features)) {
    std::ranges::transform(options.filter.exclude, std::back_inserter(excluded_),
                           chem::Composition::parse);
  }

  bool of_engine() const { return of_engine_; }

  /// Fills `sample`, or says why the row is of no use.
  std::string read(const Json& row, Sample& sample) const {
    const RowFilter& filter = options_.filter;
    if (is_true(row, "predicted") && of_engine_) return "predicted, not computed";
    if (const auto flag = doubt_about(row, target_); flag && !filter.include_flagged)
      return "flagged " + *flag;
    if (!value(row, target_)) return "with no value";
    if (of_engine_ && !filter.engine.empty() && text_in(row, "engine") != filter.engine)
      return "from another engine";
    for (const std::string& column :
         {options_.protocol.fold_column, options_.protocol.test_column}) {
      if (!column.empty() && text_in(row, column).empty()) return "with no " + column;
    }
    for (const std::string& name : named_) {
      if (source_name(row, name) == source_name(row, target_))
        throw InputError("the feature {} and the target {} are the same column", name, target_);
      if (!value(row, name)) return "with no " + name;
      sample.named.push_back(*value(row, name));
    }
    sample.cell = text_in(row, "prototype");
    return read_formula(row, sample);
  }

 private:
  static std::optional<double> value(const Json& row, const std::string& field) {
    const auto number = number_in(row, field);
    if (number ? std::abs(*number) > kLargestValue
               : !row.value(field, Json()).is_null() && !row[field].is_number()) {
      throw InputError("{}: {} is '{}', which is not a usable number", row_name(row), field,
                       text_in(row, field));
    }
    return number;
  }

  std::string read_formula(const Json& row, Sample& sample) const {
    const bool needed = named_.size() < options_.features.size() || options_.protocol.by_system;
    if (text_in(row, "formula").empty() && !row.contains("formula_fault"))
      return needed ? "with no formula" : "";
    try {
      sample.alloy = alloy_in(row);
    } catch (const InputError&) {
      if (needed) throw;
      return "";
    }
    return std::ranges::find(excluded_, *sample.alloy) == excluded_.end() ? "" : "excluded by name";
  }

  const std::string& target_;
  bool of_engine_;
  const TrainOptions& options_;
  std::vector<std::string> named_;
  std::vector<chem::Composition> excluded_;
};

}  // namespace

std::string Dataset::name(Index row) const { return row_name(*rows[row]); }

std::string Dataset::explain_left_out() const {
  std::vector<std::string> parts;
  parts.reserve(left_out.size());
  for (const auto& [reason, names] : left_out) {
    const std::vector<std::string> first(names.begin(),
                                         names.begin() + std::min<Index>(3, std::ssize(names)));
    parts.push_back(fmt::format("{} {} ({}{})", names.size(), reason, join(first, ", "),
                                names.size() > first.size() ? ", ..." : ""));
  }
  return join(parts, "; ");
}

void require_one_engine(const std::set<std::string>& engines, const RowFilter& filter) {
  if (engines.size() < 2 || filter.pool_engines) return;
  throw InputError(
      "the rows come from the engines '{}', whose numbers differ systematically; "
      "choose one with --engine, or pass --pool-engines",
      join({engines.begin(), engines.end()}, "', '"));
}

Dataset usable_rows(const std::vector<Json>& rows, const std::string& target,
                    const TrainOptions& options) {
  const RowJudge judge(target, options);
  Dataset data{target};
  std::vector<double> values;
  std::set<std::string> engines;
  // A model of composition cannot tell a user's own structure from the solid solution.
  const auto is_own = [](const Json& row) {
    return !text_in(row, "structure").empty() && !text_in(row, "symmetry").empty();
  };
  const bool has_solutions = !std::ranges::all_of(rows, is_own);
  for (const Json& row : rows) {
    Sample sample;
    const std::string reason =
        has_solutions && is_own(row) ? "from structures of your own" : judge.read(row, sample);
    if (!reason.empty()) {
      data.left_out[reason].push_back(row_name(row));
      continue;
    }
    data.rows.push_back(&row);
    data.samples.push_back(std::move(sample));
    values.push_back(*number_in(row, target));
    if (judge.of_engine()) engines.insert(text_in(row, "engine"));
  }
  data.y = to_vector(values);
  require_one_engine(engines, options.filter);
  data.engine = join({engines.begin(), engines.end()}, "+");
  return data;
}

Dataset gather(const std::vector<Json>& rows, const std::string& target,
               const TrainOptions& options) {
  Dataset data = usable_rows(rows, target, options);
  if (data.rows.size() < kMinTrainingRows) {
    throw InputError("only {} rows have a usable {}, and at least {} are needed{}{}",
                     data.rows.size(), target, kMinTrainingRows,
                     data.left_out.empty() ? "" : "; left out: ", data.explain_left_out());
  }
  return data;
}

Matrix values_of(const std::vector<Dataset>& targets) {
  Matrix y(targets[0].y.size(), targets.size());
  for (Index i = 0; i < y.cols(); ++i) y.col(i) = targets[i].y;
  return y;
}

void check_names(const std::vector<std::string>& targets,
                 const std::vector<std::string>& features) {
  if (targets.empty() || features.empty())
    throw InputError("at least one target and one feature are needed");
  std::set<std::string> seen;
  for (const auto* names : {&targets, &features}) {
    for (const std::string& name : *names) {
      if (!seen.insert(name).second)
        throw InputError("'{}' is named twice among the targets and features", name);
    }
  }
}

Json unit_headings(const Dataset& data, const std::vector<std::string>& features) {
  Json headings = Json::object();
  for (const std::string& name : named_features(features)) {
    const std::string heading = unit_heading(*data.rows[0], name);
    if (heading != name) headings[name] = heading;
  }
  return headings;
}

Json parity_points(const Dataset& data, const Indices& rows, const Vector& residuals) {
  std::map<Index, std::pair<double, int>> sums;
  for (Index i = 0; i < residuals.size(); ++i) {
    sums[rows[i]].first += residuals[i];
    ++sums[rows[i]].second;
  }
  Json points = Json::array();
  for (const auto& [row, sum] : sums) {
    points.push_back({{"formula", data.name(row)},
                      {"actual", data.y[row]},
                      {"predicted", data.y[row] + sum.first / sum.second}});
    if (data.rows[row]->contains("written_as")) points.back().update(names_of(*data.rows[row]));
  }
  return points;
}

}  // namespace hteflow::learn
