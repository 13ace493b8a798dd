#include "methods.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "hteflow/base/text.hpp"

namespace hteflow::report {
namespace {

namespace reference {
constexpr auto kGuo = "Guo and Liu, Prog. Nat. Sci. 21, 433 (2011).";
constexpr auto kTakeuchi = "Takeuchi and Inoue, Mater. Trans. 46, 2817 (2005).";
constexpr auto kDinsdale = "Dinsdale, Calphad 15, 317 (1991).";
constexpr auto kHallstedt = "Hallstedt, Calphad 89, 102833 (2025).";
constexpr auto kThermoCalc =
    "Andersson, Helander, Höglund, Shi and Sundman, Calphad 26, 273 (2002).";
constexpr auto kZunger = "Zunger, Wei, Ferreira and Bernard, Phys. Rev. Lett. 65, 353 (1990).";
constexpr auto kVasp = "Kresse and Furthmüller, Phys. Rev. B 54, 11169 (1996).";
constexpr auto kEspresso = "Giannozzi et al., J. Phys.: Condens. Matter 21, 395502 (2009).";
constexpr auto kSssp = "Prandini et al., npj Comput. Mater. 4, 72 (2018).";
constexpr auto kNequix = "Nequix: arXiv:2508.16067 (the model) and arXiv:2601.07742 (its weights).";
constexpr auto kMoakher = "Moakher and Norris, J. Elasticity 85, 215 (2006).";
constexpr auto kHill = "Hill, Proc. Phys. Soc. A 65, 349 (1952).";
constexpr auto kTian = "Tian, Xu and Zhao, Int. J. Refract. Met. Hard Mater. 33, 93 (2012).";
constexpr auto kPilania = "Pilania et al., Chem. Mater. 29, 2574 (2017).";
constexpr auto kShannon = "Shannon, Acta Cryst. A 32, 751 (1976).";
}  // namespace reference

/// A value as it stands in a sentence.
std::string prose(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:g}", value.get<double>());
  if (!value.is_array()) return dump(value);
  std::string text;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (i > 0) text += i + 1 < value.size() ? ", " : " and ";
    text += prose(value[i]);
  }
  return text;
}

/// The settings that an engine recorded, made fit to stand in parentheses.
std::string recorded_by(const Json& source) {
  std::string text = source.at("settings");
  for (std::size_t open = 0; (open = text.find(" (")) != std::string::npos;) {
    const std::size_t close = text.find(')', open);
    if (close != std::string::npos) text.erase(close, 1);
    text[open] = ',';
    text[open + 1] = ' ';
  }
  return text;
}

std::string counted(const Json& count, const char* noun) {
  return fmt::format("{} {}{}", prose(count), noun, count == 1 ? "" : "s");
}

std::string window_in_words(const Json& window) {
  if (window.empty()) return "just below it";
  if (window.front() == window.back()) return fmt::format("at {} K", prose(window.front()));
  return fmt::format("from {} to {} K", prose(window.front()), prose(window.back()));
}

std::string model_in_words(const std::string& model) {
  static const std::map<std::string, std::string> kNames{{"gp", "Gaussian process regression"},
                                                         {"gbr", "gradient boosting"},
                                                         {"xgb", "regularised gradient boosting"},
                                                         {"rf", "a random forest"},
                                                         {"nn", "a neural network"},
                                                         {"krr", "kernel ridge regression"},
                                                         {"linear", "linear regression"}};
  const auto found = kNames.find(model);
  return found == kNames.end() ? model : found->second;
}

class MethodsWriter {
 public:
  MethodsWriter(const Json& status, const Json& settings, const Json& sources, const Json& models)
      : status_(status), settings_(settings), sources_(sources), models_(models) {}

  Json write() {
    if (status_.at("state") != "finished")
      say("(The campaign is not finished; the counts below are those so far.)");
    if (status_.at("study") == "pyrochlores") {
      pyrochlores();
    } else {
      screening();
      phases();
      elasticity();
      learning();
    }
    if (sources_.at("flagged") != 0) {
      say("Quality checks flagged {}; the values in doubt were left out of statistics and "
          "training.",
          counted(sources_.at("flagged"), "result"));
    }
    if (status_.at("failed") != 0)
      say("The calculation failed for {}.", counted(status_.at("failed"), "candidate"));
    return {{"text", join(sentences_, " ")}, {"references", references_}};
  }

 private:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    sentences_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  /// References are numbered as they are cited, so a sentence with two calls this in order first.
  std::string cite(const char* source) {
    if (std::ranges::count(references_, source) == 0) references_.emplace_back(source);
    return fmt::format("[{}]", std::ranges::find(references_, source) - references_.begin() + 1);
  }

  std::string setting(const std::string& key) const { return prose(settings_.at(key)); }
  bool replaced(const char* file) const { return settings_.at("files").contains(file); }
  std::string table_source(const char* file, const char* source) {
    return replaced(file) ? "our own table" : "ref. " + cite(source);
  }

  std::string engine_in_words(const std::string& engine) {
    if (engine == "vasp") return "density functional theory in VASP " + cite(reference::kVasp);
    if (engine == "espresso")
      return "density functional theory in Quantum ESPRESSO " + cite(reference::kEspresso);
    if (engine == "nequix")
      return "the machine-learned potential Nequix " + cite(reference::kNequix);
    return engine == "builtin" ? "the built-in potential" : engine;
  }

  /// The engine, and the settings that it recorded with its results.
  std::string source_in_words(const Json& source) {
    std::string text = engine_in_words(source.at("engine"));
    const std::string recorded = recorded_by(source);
    text += " (" + recorded;
    if (contains(recorded, "SSSP")) text += "; potentials from ref. " + cite(reference::kSssp);
    if (source.at("other_settings") != 0) {
      text += fmt::format("; other settings, listed in the dataset, for {}",
                          prose(source.at("other_settings")));
    }
    return text + ")";
  }

  void screening() {
    const int listed = status_.at("candidates").get<int>() - status_.at("imported").get<int>();
    say("The campaign was run with hteflow {} on {}.", HTEFLOW_VERSION,
        counted(listed, "candidate composition"));
    if (listed == 0) return;
    const std::string elements = table_source("db/elements.csv", reference::kGuo);
    const std::string pairs = table_source("db/pair_enthalpies.csv", reference::kTakeuchi);
    const auto limit = [&](const std::string& name) { return setting("screening." + name); };
    say("They were {} the rules {} ≤ VEC < {}, {} ≤ ΔHmix ≤ {} kJ/mol, δ ≤ {} % and, for {} or "
        "more "
        "elements, {} ≤ ΔSmix ≤ {} J/(mol K), with radii and valences from {} and pair enthalpies "
        "from {}; {}.",
        settings_.at("screening.reject") == true ? "screened by" : "compared with",
        limit("vec_min"), limit("vec_max"), limit("dH_min_kJ_mol"), limit("dH_max_kJ_mol"),
        limit("delta_max_pct"), limit("dS_from_elements"), limit("dS_min_J_molK"),
        limit("dS_max_J_molK"), elements, pairs,
        settings_.at("screening.reject") == true ? prose(status_.at("passed_screening")) + " passed"
                                                 : "none was rejected on that ground");
  }

  void phases() {
    for (const Json& source : sources_.at("calphad")) {
      const std::string recorded = recorded_by(source);
      std::string text = "by the CALPHAD method";
      if (source.at("engine") == "thermocalc")
        text += fmt::format(" {}", cite(reference::kThermoCalc));
      text += " (" + recorded + (source.at("other_settings") == 0 ? ")" : ", among others)");
      if (contains(recorded, "db/refractory10.tdb") && !replaced("db/refractory10.tdb")) {
        text += ", from unary data " + cite(reference::kDinsdale);
        text += fmt::format(" and published binary assessments {} without ternary terms",
                            cite(reference::kHallstedt));
      }
      say("Phase equilibria of {} were calculated {}.", counted(source.at("rows"), "alloy"), text);
    }
    if (sources_.at("calphad").empty()) return;
    say("The melting temperature is the solidus.");
    if (settings_.at("calphad.reject") == false) return;
    say("Alloys were kept if they are a single {} phase {}, which left {}.",
        to_upper(setting("calphad.target")), window_in_words(settings_.at("calphad.alone_K")),
        prose(status_.at("passed_calphad")));
  }

  void simulation(const Json& source) {
    const Json& cells = sources_.at("cells");
    const bool one_size = cells.at("fewest_atoms") == cells.at("most_atoms");
    say("Random solid solutions were represented by {} special quasirandom structures {} of {}{} "
        "atoms (seed {}).",
        to_upper(setting("sqs.lattice")), cite(reference::kZunger),
        one_size ? "" : prose(cells.at("fewest_atoms")) + " to ", prose(cells.at("most_atoms")),
        setting("sqs.seed"));
    say("Energies, forces and stresses of {} were calculated with {}.",
        counted(source.at("rows"), "alloy"), source_in_words(source));
    const bool internal = contains(prose(source.at("settings")), "IBRION=6");
    const bool whole_cell = cells.at("relaxed") == "cell" || setting("sqs.lattice") == "hcp";
    say("The ions and the {} were relaxed, and the elastic tensor at 0 K was {}.",
        whole_cell ? "cell" : "volume",
        internal ? "taken from VASP's finite differences"
                 : fmt::format("fitted to the stresses at strains of ±{:g} % with relaxed ions",
                               100 * cells.at("strain").get<double>()));
    if (cells.contains("one_sided")) {
      say("For {}, six strains were used, each a stretch of either sign together with a shear of "
          "one sign.",
          counted(cells.at("one_sided"), "alloy"));
    }
  }

  void elasticity() {
    const std::string engine = setting("elastic.engine");
    bool computed = false;
    for (const Json& source : sources_.at("engines")) {
      if (source.at("engine") == "model") continue;
      computed = true;
      if (source.at("imported") == false) {
        simulation(source);
      } else {
        say("Results for {} were read from earlier calculations with {}.",
            counted(source.at("rows"), "cell"), source_in_words(source));
      }
    }
    if (!computed) {
      if (engine != "none")
        say("No elastic tensor has been calculated; the engine is {}.", engine_in_words(engine));
      return;
    }
    say("Each tensor was projected onto the symmetry of its parent lattice {}.",
        cite(reference::kMoakher));
    const std::string hill = cite(reference::kHill);
    say("The bulk and shear moduli B and G are Voigt–Reuss–Hill averages {}, and the Vickers "
        "hardness is estimated as 0.92 (G/B)^1.137 G^0.708 {}.",
        hill, cite(reference::kTian));
  }

  void learning() {
    for (const Json& source : sources_.at("engines")) {
      if (source.at("engine") != "model") continue;
      say("The properties of a further {} were not calculated but predicted ({}).",
          counted(source.at("rows"), "alloy"), prose(source.at("settings")));
    }
    // Targets that were learnt in the same way share a sentence.
    Json groups = Json::object();
    for (const Json& score : models_) {
      Json& group = groups[fmt::format(
          "{} on {}, scored out of sample over {}", model_in_words(score.at("model")),
          counted(score.at("rows"), "alloy"), prose(score.at("protocol")))];
      const std::string target = score.at("target");
      const std::string_view unit = target.ends_with("_GPa") ? "_GPa" : "";
      group.push_back(fmt::format("{:.3g}{} for {}", score.at("mae").get<double>(),
                                  unit.empty() ? "" : " GPa",
                                  target.substr(0, target.size() - unit.size())));
    }
    for (const auto& group : groups.items()) {
      say("Properties were learnt from composition by {}; the mean absolute error is {}.",
          group.key(), prose(group.value()));
    }
  }

  void pyrochlores() {
    say("The campaign was run with hteflow {} on {} A2B2O7 with A = {} and B = {}, following ref. "
        "{}.",
        HTEFLOW_VERSION, counted(status_.at("candidates"), "compound"), setting("pyrochlores.A"),
        setting("pyrochlores.B"), cite(reference::kPilania));
    say("Ionic radii are from {}.", table_source("db/shannon_radii.csv", reference::kShannon));
    if (sources_.at("engines").empty()) {
      say("No compound is complete; the engine is {}.",
          engine_in_words(setting("pyrochlores.engine")));
      return;
    }
    for (const Json& source : sources_.at("engines")) {
      say("Energies of {} were calculated with {}.", counted(source.at("rows"), "compound"),
          source_in_words(source));
    }
    say("Cells of 88 atoms were kept cubic while their ions and volume were relaxed. Disordered "
        "fluorite is the mean over {} {}.",
        counted(settings_.at("pyrochlores.disordered_cells"), "special quasirandom structure"),
        cite(reference::kZunger));
    if (sources_.at("melted") != 0) {
      say("The amorphous state of {} is the mean over up to {}, each at {} times the ordered "
          "volume, held at {} K or above for {} "
          "ps, cooled to {} K in {} ps by molecular dynamics with steps of {} fs, and relaxed.",
          counted(sources_.at("melted"), "compound"), counted(settings_.at("melt.seeds"), "melt"),
          setting("melt.volume"), setting("melt.temperature_K"), setting("melt.hold_ps"),
          setting("melt.end_K"), setting("melt.quench_ps"), setting("melt.step_fs"));
    }
    for (const Json& score : models_) {
      const std::string family = score.at("family");
      say("The measured amorphization temperatures of {}{} were fitted by Gaussian kernel ridge "
          "regression on every subset of two or more features; the chosen one, {}, has an RMSE of "
          "{:.0f} K over the held-out splits that also chose it.",
          counted(score.at("rows"), "compound"), family == "all" ? "" : " with B = " + family,
          prose(score.at("features")), score.at("rmse").get<double>());
    }
  }

  const Json& status_;
  const Json& settings_;
  const Json& sources_;
  const Json& models_;
  std::vector<std::string> sentences_;
  std::vector<std::string> references_;
};

}  // namespace

Json methods_paragraph(const Json& status, const Json& settings, const Json& sources,
                       const Json& models) {
  return MethodsWriter(status, settings, sources, models).write();
}

}  // namespace hteflow::report
