#include "columns.hpp"

#include "hteflow/base/schema.hpp"
#include "hteflow/elastic/moduli.hpp"

namespace hteflow::studies::alloys {
namespace {

using chem::Moduli;

Json mixed_constant(const chem::Descriptors& alloy, double chem::CubicConstants::* which) {
  return alloy.constants ? Json((*alloy.constants).*which) : schema::absent();
}

Json mixed_modulus(const chem::Descriptors& alloy, double Moduli::* which) {
  if (!alloy.constants) return schema::absent();
  const auto hill = elastic::moduli(*alloy.constants);
  return hill ? Json((*hill).*which) : Json();
}

const schema::Columns<chem::Composition> kAlloyColumns(
    schema::Group::name, {
                             {{"prototype", "", "Prototype",
                               "The ratios of the elements from large to small, as in A2BC."},
                              [](const chem::Composition& r) -> Json { return r.prototype(); }},
                         });

const schema::Columns<Screened> kRuleColumns(
    schema::Group::rules,
    {
        {{"passed_screening", "", "Passed the rules",
          "Whether the alloy keeps every screening rule."},
         [](const Screened& r) -> Json { return r.broken_rules.empty(); }},
        {{"rejected_by", "", "Broken rules", "The rules that it breaks."},
         [](const Screened& r) -> Json { return r.broken_rules; }},
        {{"rom_Tm_K", "K", "Rule of mixtures", "The mean of the elements' melting points."},
         [](const Screened& r) -> Json { return r.descriptors.melting_K; }},
    });

const schema::Columns<chem::Descriptors> kMixtureColumns(
    schema::Group::rules,
    {
        {{"rom_volume_A3_per_atom", "Å³/atom", "Rule of mixtures",
          "The mean of the DFT volumes of the pure BCC metals."},
         [](const chem::Descriptors& r) -> Json { return or_null(r.volume_A3); }},
        {{"rom_density_g_cm3", "g/cm³", "Rule of mixtures", "The density at that volume."},
         [](const chem::Descriptors& r) -> Json { return or_null(r.density_g_cm3); }},
        {{"rom_C11_GPa", "GPa", "Rule of mixtures",
          "The mean of the DFT values of C11 of the pure BCC metals."},
         [](const chem::Descriptors& r) -> Json {
           return mixed_constant(r, &chem::CubicConstants::c11_GPa);
         }},
        {{"rom_C12_GPa", "GPa", "Rule of mixtures",
          "The mean of the DFT values of C12 of the pure BCC metals."},
         [](const chem::Descriptors& r) -> Json {
           return mixed_constant(r, &chem::CubicConstants::c12_GPa);
         }},
        {{"rom_C44_GPa", "GPa", "Rule of mixtures",
          "The mean of the DFT values of C44 of the pure BCC metals."},
         [](const chem::Descriptors& r) -> Json {
           return mixed_constant(r, &chem::CubicConstants::c44_GPa);
         }},
        {{"rom_B_GPa", "GPa", "Rule of mixtures", "`B_GPa` of those mean constants."},
         [](const chem::Descriptors& r) -> Json { return mixed_modulus(r, &Moduli::B_GPa); }},
        {{"rom_G_GPa", "GPa", "Rule of mixtures", "`G_GPa` of those mean constants."},
         [](const chem::Descriptors& r) -> Json { return mixed_modulus(r, &Moduli::G_GPa); }},
        {{"rom_E_GPa", "GPa", "Rule of mixtures", "`E_GPa` of those mean constants."},
         [](const chem::Descriptors& r) -> Json { return mixed_modulus(r, &Moduli::E_GPa); }},
        {{"rom_nu", "", "Rule of mixtures", "`nu` of those mean constants."},
         [](const chem::Descriptors& r) -> Json { return mixed_modulus(r, &Moduli::nu); }},
        {{"rom_Hv_GPa", "GPa", "Rule of mixtures", "`Hv_GPa` of those mean constants."},
         [](const chem::Descriptors& r) -> Json { return mixed_modulus(r, &Moduli::Hv_GPa); }},
    });

const schema::Columns<JudgedPhases> kPhaseColumns(
    schema::Group::phases,
    {
        {{"Tm_K", "K", "Melting temperature", "The solidus, by CALPHAD.", "*T*_{m}", 0, true},
         [](const JudgedPhases& r) -> Json { return or_null(r.phases.transitions.solidus_K); }},
        {{"liquidus_K", "K", "Liquidus", "The temperature at which the last solid melts.",
          "*T*_{liq}", 0},
         [](const JudgedPhases& r) -> Json { return or_null(r.phases.transitions.liquidus_K); }},
        {{"single_bcc_before_melting", "", "One BCC phase",
          "Whether the alloy is one BCC phase just below its solidus."},
         [](const JudgedPhases& r) -> Json {
           return r.phases.transitions.single_bcc_before_melting();
         }},
        {{"lowest_single_bcc_K", "K", "Transition temperature",
          "The lowest temperature from which it is one BCC phase up to the solidus. The scan "
          "begins at 273 K, so that value is a bound.",
          "*T*_{BCC}", 0},
         [](const JudgedPhases& r) -> Json {
           return or_null(r.phases.transitions.lowest_single_bcc_K());
         }},
        {{"passed_calphad", "", "Passed CALPHAD",
          "Whether it meets the workflow's demand on its phases."},
         [](const JudgedPhases& r) -> Json { return r.verdict.pass; }},
        {{"calphad_verdict", "", "CALPHAD verdict",
          "`pass`, `fail`, or a doubt that is also a flag."},
         [](const JudgedPhases& r) -> Json { return r.verdict.label; }},
        {{"unassessed_pairs", "", "Unassessed pairs",
          "Its pairs of elements for which the database has no parameters."},
         [](const JudgedPhases& r) -> Json { return r.phases.transitions.unassessed_pairs; }},
        {{"estimated_pairs", "", "Estimated pairs",
          "Its pairs of elements whose parameters the database declares to be estimates."},
         [](const JudgedPhases& r) -> Json { return r.phases.transitions.estimated_pairs; }},
        {{"calphad_engine", "", "CALPHAD engine", "What computed the phases."},
         [](const JudgedPhases& r) -> Json { return r.engine; }},
        {{"calphad_settings", "", "CALPHAD settings",
          "The database, and every setting that decides the phases."},
         [](const JudgedPhases& r) -> Json { return r.provenance; }},
        {{"phase_fractions", "", "Phase fractions",
          "The fraction of each phase against temperature. CSV leaves it out."},
         [](const JudgedPhases& r) -> Json { return r.phases.fractions; }},
    });

const schema::Flags<JudgedPhases> kPhaseFlags({
    {{"unassessed",
      "The database lacks one of the alloy's pairs, so its melting point and verdict are guesses.",
      {"phases"}}},
    {{"estimated",
      "The parameters of one of the alloy's pairs are estimates, so its melting point and verdict "
      "are less certain.",
      {"phases"}},
     [](const JudgedPhases& r) { return !r.phases.transitions.estimated_pairs.empty(); }},
    {{"ordering_unknown",
      "Thermo-Calc printed no site fractions, so an ordered phase may have passed for a disordered "
      "one.",
      {"phases"}}},
});

const schema::Columns<Json> kPriorColumn(
    schema::Group::method, {
                               {{"prior_engine", "", "Cheap engine",
                                 "The cheaper engine that has computed this alloy too. Its values "
                                 "stand in the columns that start with `prior_`."},
                                [](const Json& r) -> Json { return r.at("engine"); }},
                           });

}  // namespace

Json blank_row(const chem::Composition& alloy) {
  Json row = {{"formula", alloy.formula()}};
  kAlloyColumns.write(alloy, row);
  for (const char* column : {"engine", "Tm_K", "volume_A3_per_atom", "density_g_cm3",
                             "energy_eV_per_atom", "energy_kind", "C11_GPa", "C12_GPa", "C44_GPa",
                             "B_GPa", "G_GPa", "E_GPa", "nu", "pugh", "Hv_GPa", "stable"}) {
    row[column] = nullptr;
  }
  row["flags"] = Json::array();
  row["predicted"] = false;
  return row;
}

void add_rule_columns(const Screened& alloy, Json& row) {
  row.update(chem::descriptor_fields(alloy.descriptors));
  kRuleColumns.write(alloy, row);
}

void add_mixture_columns(const chem::Descriptors& alloy, Json& row) {
  kMixtureColumns.write(alloy, row);
}

void add_phase_columns(const JudgedPhases& alloy, Json& row) {
  kPhaseColumns.write(alloy, row);
  kPhaseFlags.write(alloy, row);
  if (alloy.verdict.label != "pass" && alloy.verdict.label != "fail")
    schema::raise(alloy.verdict.label, row);
}

void add_prior_columns(const Json& cheap, Json& row) {
  kPriorColumn.write(cheap, row);
  row["prior_flags"] = cheap.value("flags", Json::array());
  for (const schema::Column& column : schema::columns()) {
    const std::string name(column.name);
    const bool of_stage =
        column.group == schema::Group::cell || column.group == schema::Group::strength;
    if (!of_stage || column.symbol.empty() || !cheap.contains(name)) continue;
    row["prior_" + name] = cheap[name];
  }
}

}  // namespace hteflow::studies::alloys
