#include "hteflow/studies/suggest.hpp"

#include <cmath>
#include <set>

#include "hteflow/base/parallel.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/calphad/transitions.hpp"
#include "hteflow/chem/rules.hpp"
#include "hteflow/learn/rows.hpp"

namespace hteflow::studies {
namespace {

constexpr double kMaxGridCompositions = 2e7;
constexpr std::size_t kPredictedAtOnce = 1 << 15;
constexpr std::size_t kPredictedPerThread = 1 << 10;
constexpr std::size_t kCalphadAtOnce = 8;
/// An alloy whose elements melt, on average, this far below the limit is not worth a calculation.
constexpr double kSolidusAboveMeanK = 200;

class CompositionSearch {
 public:
  CompositionSearch(const learn::Model& model, const calphad::Database& database,
                    const SuggestOptions& options)
      : model_(model), database_(database), options_(options) {
    if (!model.named_features().empty()) {
      throw InputError("the model needs {}, and so cannot predict from a formula alone",
                       join(model.named_features(), ", "));
    }
    objective_ = field(options.objective);
    for (const std::string& text : options.conditions) {
      const learn::Condition condition(text);
      if (!condition.orders()) throw InputError("'{}' must be a limit, with < or >", text);
      limits_.emplace_back(field(condition.field()), condition);
    }
    const auto density = std::ranges::find(model.fields(), "density_g_cm3");
    if (density != model.fields().end()) density_ = density - model.fields().begin();
    std::set<std::string> chosen;
    for (const std::string& symbol :
         options.elements.empty() ? model.elements() : options.elements) {
      chosen.insert(chem::element_symbol(symbol));
    }
    elements_.assign(chosen.begin(), chosen.end());
    check_request();
  }

  Suggestions run() {
    std::vector<chem::Composition::Part> parts;
    walk(parts, 0, options_.steps);
    rank_pending();
    Suggestions found{.objective = model_.fields()[objective_]};
    const auto wanted = static_cast<std::size_t>(options_.count);
    std::size_t tried = 0;
    std::size_t uncertified = 0;
    for (std::size_t first = 0; first < best_.size() && found.alloys.size() < wanted;
         first += kCalphadAtOnce) {
      std::vector<Json> records(std::min(kCalphadAtOnce, best_.size() - first));
      parallel_for(records.size(), options_.threads,
                   [&](std::size_t i) { records[i] = record(best_[first + i].alloy); });
      for (std::size_t i = 0; i < records.size() && found.alloys.size() < wanted; ++i, ++tried) {
        if (records[i].is_null()) ++uncertified;
        if (!records[i].is_null() && passes_calphad(records[i]))
          found.alloys.push_back(std::move(records[i]));
      }
      if (options_.progress) options_.progress(found.alloys.size(), wanted);
    }
    found.funnel = fmt::format(
        "{} compositions; {} pass the screening; {} are within the training data; {} meet the "
        "limits",
        on_grid_, screened_, inside_, within_limits_);
    if (!options_.skip_calphad)
      found.funnel += fmt::format("; {} of the best {} pass CALPHAD", found.alloys.size(), tried);
    if (uncertified > 0) found.funnel += fmt::format(" ({} could not be calculated)", uncertified);
    if (found.alloys.size() < wanted && tried < within_limits_)
      found.funnel += "; --max-calphad would look further";
    return found;
  }

 private:
  struct Ranked {
    double loss = 0;
    chem::Composition alloy;
  };

  learn::Index field(const std::string& name) const {
    return std::ranges::find(model_.fields(), learn::field_for(name, model_.fields())) -
           model_.fields().begin();
  }

  void check_request() const {
    if (elements_.size() < 2 || options_.max_elements < 2 || options_.steps < 2 ||
        options_.count < 1 || options_.max_calphad < 1) {
      throw InputError("a search needs at least two elements, two steps and a positive count");
    }
    for (const std::string& element : elements_) {
      if (!std::ranges::binary_search(model_.elements(), element))
        throw InputError("the model has not seen {}", element);
    }
    if (options_.skip_calphad && options_.min_solidus_K)
      throw InputError("a melting point needs CALPHAD");
    if (!options_.skip_calphad) database_.require(elements_);
    const auto elements = static_cast<double>(elements_.size());
    double total = 0;
    double of_order = elements;
    for (int order = 2; order <= options_.max_elements && of_order > 0; ++order) {
      of_order *= (elements - order + 1) / order * (options_.steps - order + 1) / (order - 1);
      total += of_order;
    }
    if (total > kMaxGridCompositions) {
      throw InputError(
          "the grid has {:.2g} compositions, and the limit is {:.2g}; use fewer steps or elements",
          total, kMaxGridCompositions);
    }
  }

  /// Shares `left` steps among the elements from `first` on.
  void walk(std::vector<chem::Composition::Part>& parts, std::size_t first, int left) {
    for (std::size_t i = first; i < elements_.size(); ++i) {
      parts.push_back({elements_[i], left});
      if (parts.size() > 1) consider(chem::Composition(parts));
      const bool room = std::ssize(parts) < options_.max_elements && i + 1 < elements_.size();
      for (int amount = 1; room && amount < left; ++amount) {
        parts.back().amount = amount;
        walk(parts, i + 1, left - amount);
      }
      parts.pop_back();
    }
  }

  void consider(chem::Composition alloy) {
    ++on_grid_;
    if (!passes_tables(alloy)) return;
    ++screened_;
    pending_.push_back({std::move(alloy)});
    if (pending_.size() == kPredictedAtOnce) rank_pending();
  }

  bool passes_tables(const chem::Composition& alloy) const {
    const bool limits_density = options_.max_density_g_cm3 && !density_;
    if (options_.skip_rules && !limits_density && !options_.min_solidus_K) return true;
    const chem::Descriptors mixed = chem::describe(alloy);
    if (limits_density && !mixed.density_g_cm3) {
      throw InputError("no density is known for {}; train the model on density_g_cm3 too",
                       alloy.formula());
    }
    return (options_.skip_rules || chem::violations(mixed, alloy.size()).empty()) &&
           (!limits_density || *mixed.density_g_cm3 <= *options_.max_density_g_cm3) &&
           mixed.melting_K + kSolidusAboveMeanK >= options_.min_solidus_K.value_or(0);
  }

  bool meets_limits(const learn::Matrix& values, learn::Index row) const {
    if (density_ && options_.max_density_g_cm3 &&
        values(row, *density_) > *options_.max_density_g_cm3)
      return false;
    return !std::isnan(values(row, objective_)) && model_.is_stable(values, row) &&
           std::ranges::all_of(limits_, [&](const auto& limit) {
             return limit.second.holds_for(values(row, limit.first));
           });
  }

  /// Keeps as many of the best as CALPHAD may be asked about.
  void rank_pending() {
    std::vector<learn::Estimates> pieces((pending_.size() + kPredictedPerThread - 1) /
                                         kPredictedPerThread);
    parallel_for(pieces.size(), options_.threads, [&](std::size_t i) {
      const auto rest = std::span(pending_).subspan(i * kPredictedPerThread);
      pieces[i] = model_.predict(rest.first(std::min(rest.size(), kPredictedPerThread)));
    });
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const learn::Estimates& piece = pieces[i / kPredictedPerThread];
      const auto row = static_cast<learn::Index>(i % kPredictedPerThread);
      if (!options_.extrapolate && !piece.notices[row].empty()) continue;
      ++inside_;
      if (!meets_limits(piece.values, row)) continue;
      ++within_limits_;
      best_.push_back({(options_.minimize ? 1 : -1) * piece.values(row, objective_),
                       std::move(*pending_[i].alloy)});
    }
    pending_.clear();
    std::ranges::stable_sort(best_, {}, &Ranked::loss);
    const int kept = std::max(options_.count, options_.max_calphad);
    if (std::ssize(best_) > kept) best_.erase(best_.begin() + kept, best_.end());
  }

  /// Null if the equilibrium cannot be certified.
  Json record(const chem::Composition& alloy) const {
    const learn::Sample sample{alloy};
    Json record = {{"formula", alloy.formula()}, {"predicted", true}};
    record.update(model_.record(model_.predict({&sample, 1}), 0));
    if (!density_ && (!options_.skip_rules || options_.max_density_g_cm3)) {
      record["density_g_cm3"] = or_null(chem::describe(alloy).density_g_cm3);
    }
    record["density_source"] = density_ ? "model" : "rule of mixtures";
    if (options_.skip_calphad) return record;
    try {
      const calphad::Transitions transitions = calphad::find_transitions(database_, alloy);
      record["solidus_K"] = or_null(transitions.solidus_K);
      record["single_bcc_before_melting"] = transitions.single_bcc_before_melting();
      record["unassessed_pairs"] = transitions.unassessed_pairs;
    } catch (const Failure&) {
      return nullptr;
    }
    return record;
  }

  bool passes_calphad(const Json& record) const {
    return options_.skip_calphad || (learn::is_true(record, "single_bcc_before_melting") &&
                                     learn::number_in(record, "solidus_K").value_or(0) >=
                                         options_.min_solidus_K.value_or(0));
  }

  const learn::Model& model_;
  const calphad::Database& database_;
  const SuggestOptions& options_;
  learn::Index objective_ = 0;
  std::optional<learn::Index> density_;
  std::vector<std::pair<learn::Index, learn::Condition>> limits_;
  std::vector<std::string> elements_;
  std::vector<learn::Sample> pending_;
  std::vector<Ranked> best_;
  std::size_t on_grid_ = 0;
  std::size_t screened_ = 0;
  std::size_t inside_ = 0;
  std::size_t within_limits_ = 0;
};

}  // namespace

Suggestions suggest(const learn::Model& model, const calphad::Database& database,
                    const SuggestOptions& options) {
  return CompositionSearch(model, database, options).run();
}

}  // namespace hteflow::studies
