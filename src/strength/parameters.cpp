#include "parameters.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "hteflow/base/error.hpp"
#include "hteflow/base/json.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::strength {
namespace {

constexpr std::string_view kFormat = "hteflow-strength 1";
constexpr std::size_t kMaxMeasurements = 2000;
constexpr std::size_t kTerms = 220;

/// kElements.size() for any other symbol.
std::size_t index_of(std::string_view symbol) {
  return std::ranges::find(kElements, symbol) - kElements.begin();
}

double positive(const Json& value, std::string_view name) {
  if (!value.is_number() || value.get<double>() <= 0)
    throw InputError("{} must be a positive number; found {}", name, dump(value));
  return value.get<double>();
}

const Json& required(const Json& object, const char* name) {
  if (!object.contains(name)) throw InputError("'{}' is missing", name);
  return object[name];
}

/// The named members of the object `group`, as those of a struct.
template <class Struct, class... Names>
Struct positives(const Json& file, const char* group, Names... names) {
  const Json& object = required(file, group);
  return {positive(required(object, names), fmt::format("{}.{}", group, names))...};
}

/// Calls `read` with each row of a table, and its index.
template <class Read>
void read_rows(const Json& file, const char* table, std::size_t least, std::size_t most,
               const Read& read) {
  const Json& rows = required(file, table);
  if (!rows.is_array() || rows.size() < least || rows.size() > most) {
    throw InputError("{} must be a list of {} rows", table,
                     least == most ? std::to_string(most) : fmt::format("{} to {}", least, most));
  }
  for (std::size_t n = 0; n < rows.size(); ++n) {
    try {
      read(rows[n], n);
    } catch (const std::exception& error) {
      throw InputError("row {} of {}: {}", n + 1, table, error.what());
    }
  }
}

Parameters::Term term_of(const Json& row) {
  const auto label = row.at(0).get<std::string>();
  const auto symbols = split_words(label);
  Parameters::Term term{.coefficient = {row.at(1), {row.at(2), row.at(3), row.at(4)}}};
  for (std::size_t k = 0; k < 3; ++k) {
    term.elements[k] = symbols.size() == 3 ? index_of(symbols[k]) : kElements.size();
    if (term.elements[k] == kElements.size())
      throw InputError("'{}' is not three of the ten elements", label);
  }
  return term;
}

/// Strains are in the file only so that it can be fitted again.
void add_measurement(Parameters& p, const Json& row) {
  const auto property = row.at(1).get<std::string>();
  if (property == "strain") return;
  const bool hardness = property == "HV";
  if (!hardness && property != "YS")
    throw InputError("the property is '{}'; expected YS, HV or strain", property);
  p.measurements.push_back(
      {.fractions = fractions_of(chem::Composition::parse(row.at(0).get<std::string>())),
       .T_K = positive(row.at(2), "the temperature"),
       .yield_MPa = positive(row.at(3), "the value") / (hardness ? p.hardness_HV_per_MPa : 1),
       .from_hardness = hardness,
       .paper = row.at(4).get<std::string>()});
}

Parameters parameters_of(const Json& file) {
  if (!file.contains("format") || file["format"] != std::string(kFormat))
    throw InputError("not a strength model: expected the format '{}'", kFormat);
  Parameters p;
  p.prior = positives<Parameters::Prior>(file, "prior", "edge", "base_MPa", "chromium", "onset",
                                         "slope", "width");
  p.scatter =
      positives<Parameters::Scatter>(file, "scatter", "amplitude", "point", "paper", "sample");
  p.lengths = positives<Parameters::Lengths>(file, "lengths", "t", "composition", "melting_K",
                                             "vec", "misfit", "shear_GPa", "chi_spread");
  p.ductility = positives<Parameters::Ductility>(file, "ductility", "midpoint", "width");
  p.widening = positive(required(file, "widening"), "widening");
  p.hardness_HV_per_MPa = positive(required(file, "hardness_HV_per_MPa"), "hardness_HV_per_MPa");
  read_rows(file, "elements", kElements.size(), kElements.size(), [&](const Json& row, auto n) {
    if (row.at(0).get<std::string>() != kElements[n]) throw InputError("expected {}", kElements[n]);
    p.melting_K[n] = positive(row.at(1), "the melting point");
    p.vec[n] = positive(row.at(2), "the electron count");
    p.chi[n] = positive(row.at(3), "the electronegativity");
  });
  read_rows(file, "crystal", kTerms, kTerms,
            [&](const Json& row, auto /*n*/) { p.terms.push_back(term_of(row)); });
  read_rows(file, file.contains("potential") ? "potential" : "crystal", kTerms, kTerms,
            [&](const Json& row, auto /*n*/) { p.potential.push_back(term_of(row)); });
  read_rows(file, "measurements", 1, kMaxMeasurements,
            [&](const Json& row, auto /*n*/) { add_measurement(p, row); });
  if (p.measurements.empty()) throw InputError("measurements holds no strength");
  return p;
}

}  // namespace

bool covers(const chem::Composition& alloy) {
  return std::ranges::all_of(
      alloy.parts(), [](const auto& part) { return index_of(part.element) < kElements.size(); });
}

ByElement fractions_of(const chem::Composition& alloy) {
  ByElement fractions{};
  for (const auto& [element, amount] : alloy.parts()) {
    const std::size_t n = index_of(element);
    if (n == kElements.size()) {
      throw InputError("{} holds {}, and strength is known only for alloys of {}", alloy.formula(),
                       element, fmt::join(kElements, " "));
    }
    fractions[n] = static_cast<double>(amount) / static_cast<double>(alloy.total());
  }
  return fractions;
}

Parameters read_parameters(std::string_view text) {
  try {
    return parameters_of(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError("not JSON: {}", error.what());
  }
}

}  // namespace hteflow::strength
