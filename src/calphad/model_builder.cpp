// From the statements of a database to the polynomials of PhaseModel.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "hteflow/base/text.hpp"
#include "model.hpp"

namespace hteflow::calphad {
namespace {

constexpr std::size_t kMaxEndMembers = 200000;
constexpr std::size_t kMaxSiteFractions = 200;

using Factors = std::vector<std::uint32_t>;
/// For each sublattice of a phase, the variable of each constituent.
using Layout = std::vector<std::map<std::string_view, std::uint32_t>>;

struct WeightedMonomial {
  Factors factors;
  double weight = 1;
};
using Expansion = std::vector<WeightedMonomial>;

Expansion multiplied(const Expansion& left, const Expansion& right) {
  std::map<Factors, double> merged;
  for (const auto& a : left) {
    for (const auto& b : right) {
      Factors both = a.factors;
      both.insert(both.end(), b.factors.begin(), b.factors.end());
      std::ranges::sort(both);
      merged[both] += a.weight * b.weight;
    }
  }
  Expansion result;
  for (const auto& [factors, weight] : merged) result.push_back({factors, weight});
  return result;
}

bool made_of(const Tdb& tdb, const std::string& name, const std::vector<std::string>& elements) {
  const auto species = tdb.species.find(name);
  if (species == tdb.species.end()) return name == kWildcard;
  const auto known = [&](const auto& atom) { return std::ranges::count(elements, atom.first) > 0; };
  return std::ranges::all_of(species->second.atoms, known);
}

void refuse_faults(const Tdb& tdb, const std::set<std::string>& used,
                   const std::vector<std::string>& elements) {
  for (const Fault& fault : tdb.faults) {
    bool matters = used.contains(fault.phase) || tdb.find_phase(fault.phase) == nullptr;
    for (const auto& sublattice : fault.constituents) {
      for (const std::string& name : sublattice) matters = matters && made_of(tdb, name, elements);
    }
    if (matters) throw InputError("{}", fault.message);
  }
}

/// The constituents of a phase that are made of `elements`; nothing if the phase cannot form.
std::optional<Constituents> present(const Tdb& tdb, const Phase& phase,
                                    const std::vector<std::string>& elements) {
  Constituents result;
  bool has_atoms = false;
  for (const auto& sublattice : phase.constituents) {
    auto& kept = result.emplace_back();
    for (const std::string& name : sublattice) {
      if (!made_of(tdb, name, elements)) continue;
      kept.push_back(name);
      has_atoms = has_atoms || !tdb.species.find(name)->second.atoms.empty();
    }
    if (kept.empty()) return std::nullopt;
  }
  if (!has_atoms) return std::nullopt;
  return result;
}

class ModelBuilder {
 public:
  ModelBuilder(const Tdb& tdb, const Phase& phase, const std::vector<std::string>& elements)
      : tdb_(tdb), phase_(phase), elements_(elements) {}

  PhaseModel build(const Constituents& constituents) {
    if (!phase_.unsupported.empty()) refuse(phase_.unsupported);
    if (phase_.kind == 'Y') refuse("the ionic liquid model");
    model_.phase = &phase_;
    model_.disordered_name = phase_.name;
    model_.magnetism = phase_.magnetism;
    const Layout own = add_sites(constituents);
    if (phase_.disordered_part.empty()) {
      add_end_members(own);
      add_parameters(phase_, own, 1, 1);
    } else {
      add_partitioned(constituents, own);
    }
    model_.structure = structure_named(model_.disordered_name);
    if (phase_.kind == 'L') model_.structure = Structure::liquid;
    if (phase_.kind == 'G') model_.structure = Structure::gas;
    if (model_.curie.shares.empty() || model_.moment.shares.empty()) model_.magnetism.reset();
    if (model_.magnetism && model_.magnetism->antiferromagnetic_factor == 0) {
      refuse("Xiong's magnetic model");
    }
    return std::move(model_);
  }

 private:
  [[noreturn]] void refuse(const std::string& need) const {
    throw InputError(
        tdb_.at(phase_.line),
        "phase {0} can form from {1} but needs {2}, which the built-in solver lacks; "
        "if it cannot be stable, leave it out with --without {0} (calphad.without in a "
        "workflow)",
        phase_.name, join(elements_, "-"), need);
  }

  Layout add_sites(const Constituents& constituents) {
    Layout layout(constituents.size());
    for (std::size_t s = 0; s < constituents.size(); ++s) {
      model_.sublattices.push_back({model_.sites.size(), constituents[s].size(), phase_.sites[s]});
      for (const std::string& name : constituents[s]) {
        const Species& species = tdb_.species.find(name)->second;
        if (species.charged) refuse("charged species");
        PhaseModel::Site site{name, {}, model_.sites.size()};
        for (const auto& [element, count] : species.atoms) {
          site.atoms[std::ranges::find(elements_, element) - elements_.begin()] =
              count * phase_.sites[s];
        }
        layout[s][name] = model_.sites.size();
        model_.sites.push_back(site);
        variable_atoms_.push_back(site.atoms);
      }
    }
    model_.variables = model_.sites.size();
    if (model_.variables > kMaxSiteFractions) {
      refuse(fmt::format("more than {} site fractions", kMaxSiteFractions));
    }
    return layout;
  }

  /// G = G_disordered(x) + G_ordered(y) - G_ordered(x), where x is the mean of y over the ordering
  /// sublattices; a phase that never disorders has no third term. TC and BMAGN are split likewise.
  void add_partitioned(const Constituents& constituents, const Layout& own) {
    const Phase* const base = tdb_.find_phase(phase_.disordered_part);
    if (!base) {
      throw InputError(tdb_.at(phase_.line), "{}, the disordered part of {}, is not declared",
                       phase_.disordered_part, phase_.name);
    }
    if (!base->unsupported.empty()) refuse(base->unsupported);
    if (base->sites.size() >= own.size() || !base->disordered_part.empty()) {
      refuse("a disordered part that merges no sublattices");
    }
    const std::size_t merged = own.size() - base->sites.size() + 1;
    const double sites = std::accumulate(phase_.sites.begin(), phase_.sites.begin() + merged, 0.0);
    Layout disordered(own.begin() + merged - 1, own.end());
    disordered[0].clear();
    for (std::size_t s = 0; s < merged; ++s) {
      if (!phase_.never_disorders && constituents[s] != constituents[0]) {
        refuse("ordering between sublattices with different constituents");
      }
      for (const auto& [name, index] : own[s]) {
        const auto [mean, added] = disordered[0].try_emplace(name, model_.variables);
        PhaseModel::Site& site = model_.sites[index];
        site.mean = mean->second;
        site.weight = phase_.sites[s] / sites;
        if (!added) continue;
        ++model_.variables;
        for (double& count : variable_atoms_.emplace_back(site.atoms)) count /= site.weight;
      }
    }
    if (base->magnetism) model_.magnetism = base->magnetism;
    add_end_members(disordered);
    add_parameters(*base, disordered, sites / base->sites[0], 1);
    add_parameters(phase_, own, 1, 1);
    if (phase_.never_disorders) return;
    model_.disordered_name = base->name;
    Layout averaged = own;
    std::fill_n(averaged.begin(), merged, disordered[0]);
    add_parameters(phase_, averaged, -1, -1);
  }

  /// An end member without a parameter has zero energy, as in every CALPHAD program.
  void add_end_members(const Layout& layout) {
    std::size_t count = 1;
    for (const auto& sublattice : layout) {
      count *= sublattice.size();
      if (count > kMaxEndMembers) refuse(fmt::format("more than {} end members", kMaxEndMembers));
    }
    for (std::size_t member = 0; member < count; ++member) {
      Factors factors;
      PerElement& atoms = model_.end_member_atoms.emplace_back();
      std::size_t rest = member;
      for (const auto& sublattice : layout) {
        const auto variable = std::next(sublattice.begin(), rest % sublattice.size())->second;
        rest /= sublattice.size();
        if (sublattice.size() > 1) factors.push_back(variable);
        for (std::size_t e = 0; e < kMaxElements; ++e) atoms[e] += variable_atoms_[variable][e];
      }
      monomial(model_.energy, factors, 1);
    }
  }

  std::size_t monomial(Polynomial& polynomial, Factors factors, double reach) {
    std::ranges::sort(factors);
    const auto [entry, added] =
        monomials_[&polynomial].try_emplace(factors, polynomial.monomials.size());
    if (added) {
      polynomial.monomials.push_back({static_cast<std::uint32_t>(polynomial.variables.size()),
                                      static_cast<std::uint32_t>(factors.size()), reach});
      polynomial.variables.insert(polynomial.variables.end(), factors.begin(), factors.end());
    }
    return entry->second;
  }

  void add_parameters(const Phase& owner, const Layout& layout, double energy_weight,
                      double weight) {
    for (const Parameter& parameter : owner.parameters) {
      const bool is_energy = parameter.type == Parameter::Type::energy;
      const bool is_magnetic = !is_energy && parameter.type != Parameter::Type::unknown;
      if (is_magnetic && !owner.magnetism) continue;
      const double scale = is_energy ? energy_weight : weight;
      if (!owner.symmetric()) {
        add_parameter(owner, parameter, parameter.constituents, layout, scale);
        continue;
      }
      for (const Constituents& image : symmetric_images(parameter.constituents, owner.kind)) {
        add_parameter(owner, parameter, image, layout, scale);
      }
    }
  }

  void add_parameter(const Phase& owner, const Parameter& parameter, const Constituents& array,
                     const Layout& layout, double weight) {
    for (std::size_t s = 0; s < array.size(); ++s) {
      const auto absent = [&](const std::string& name) {
        return name != kWildcard && (!layout[s].contains(name) ||
                                     !std::ranges::binary_search(owner.constituents[s], name));
      };
      if (std::ranges::any_of(array[s], absent)) return;
    }

    if (parameter.type == Parameter::Type::unknown) {
      refuse(fmt::format("the {} parameter of line {}", parameter.type_name, parameter.line));
    }
    Factors product;
    std::vector<Factors> mixing;
    for (std::size_t s = 0; s < array.size(); ++s) {
      if (array[s][0] == kWildcard || layout[s].size() == 1) continue;
      for (const std::string& name : array[s]) product.push_back(layout[s].at(name));
      if (array[s].size() > 1) mixing.emplace_back(product.end() - array[s].size(), product.end());
    }
    Polynomial* polynomial = &model_.energy;
    if (parameter.type == Parameter::Type::curie) polynomial = &model_.curie;
    if (parameter.type == Parameter::Type::moment) polynomial = &model_.moment;
    if (model_.parameters.empty() || model_.parameters.back() != &parameter) {
      model_.parameters.push_back(&parameter);
    }
    for (auto& term : composition_dependence(owner, parameter, mixing)) {
      term.factors.insert(term.factors.end(), product.begin(), product.end());
      polynomial->shares.push_back({monomial(*polynomial, term.factors, mixing.empty() ? 1 : 0.25),
                                    model_.parameters.size() - 1, weight * term.weight});
    }
  }

  /// What multiplies the product of a parameter's constituents, by its order.
  Expansion composition_dependence(const Phase& owner, const Parameter& parameter,
                                   const std::vector<Factors>& mixing) const {
    const auto difference = [](const Factors& pair) {
      return Expansion{{{pair[0]}, 1}, {{pair[1]}, -1}};
    };
    const int order = parameter.order;
    Expansion result(1);
    if (mixing.size() == 1 && mixing[0].size() == 2) {
      for (int i = 0; i < order; ++i) result = multiplied(result, difference(mixing[0]));
      return result;
    }
    if (mixing.size() == 1 && mixing[0].size() == 3 && order <= 2) {
      // A ternary parameter of order 0 that stands alone is symmetric. Otherwise each order weights
      // one constituent, with Muggianu's equal share of all others.
      const auto higher = [&](const Parameter& other) {
        return other.order > 0 && other.type == parameter.type &&
               other.constituents == parameter.constituents;
      };
      if (std::ranges::none_of(owner.parameters, higher)) return result;
      result[0].weight = 1.0 / 3;
      for (int i = 0; i < 3; ++i)
        result.push_back({{mixing[0][i]}, i == order ? 2.0 / 3 : -1.0 / 3});
      return result;
    }
    if (order == 0) return result;
    if (mixing.size() == 2 && mixing[0].size() == 2 && mixing[1].size() == 2 && order <= 2) {
      return difference(mixing[2 - order]);
    }
    refuse(fmt::format("the parameter of order {} on line {}", order, parameter.line));
  }

  const Tdb& tdb_;
  const Phase& phase_;
  const std::vector<std::string>& elements_;
  PhaseModel model_;
  std::vector<PerElement> variable_atoms_;
  std::map<const Polynomial*, std::map<Factors, std::size_t>> monomials_;
};

}  // namespace

std::vector<PhaseModel> build_models(const Database& database,
                                     const std::vector<std::string>& elements) {
  const Tdb& tdb = database.tdb();
  std::map<std::string, Constituents> forming;
  for (const std::string& name : database.phases()) {
    if (auto found = present(tdb, *tdb.find_phase(name), elements))
      forming[name] = std::move(*found);
  }
  // An ordered phase holds its disordered part, which would otherwise be counted twice.
  std::set<std::string> held;
  std::set<std::string> used;
  for (const auto& [name, constituents] : forming) {
    const Phase& phase = *tdb.find_phase(name);
    used.insert({name, phase.disordered_part});
    const auto part = forming.find(phase.disordered_part);
    if (part == forming.end()) continue;
    const bool covers = std::ranges::includes(constituents.front(), part->second.front()) &&
                        std::ranges::includes(constituents.back(), part->second.back());
    if (covers || phase.never_disorders) held.insert(part->first);
  }
  refuse_faults(tdb, used, elements);
  std::vector<PhaseModel> models;
  for (const auto& [name, constituents] : forming) {
    if (held.contains(name)) continue;
    models.push_back(ModelBuilder(tdb, *tdb.find_phase(name), elements).build(constituents));
  }
  return models;
}

}  // namespace hteflow::calphad
