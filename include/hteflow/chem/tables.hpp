#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hteflow {
class Settings;
}

namespace hteflow::chem {

/// C11, C12 and C44 of a cubic crystal.
struct CubicConstants {
  double c11_GPa = 0;
  double c12_GPa = 0;
  double c44_GPa = 0;
};

/// One row of db/elements.csv.
struct ElementData {
  double mass_amu = 0;
  double radius_A = 0;
  double vec = 0;  ///< valence electrons
  double chi_pauling = 0;
  double melting_K = 0;
  std::optional<double> bcc_volume_A3;          ///< per atom, from DFT
  std::optional<CubicConstants> bcc_constants;  ///< from DFT
};

/// Properties of the elements and mixing enthalpies of their pairs.
class Tables {
 public:
  /// From the texts of db/elements.csv and db/pair_enthalpies.csv.
  Tables(std::string_view elements_csv, std::string_view pairs_csv);
  /// With the workflow's replacements for those files.
  explicit Tables(const Settings& settings);
  static const Tables& builtin();

  bool has(std::string_view symbol) const;
  /// Both throw InputError for what the tables lack.
  const ElementData& element(std::string_view symbol) const;
  double pair_enthalpy_kJ_mol(const std::string& a, const std::string& b) const;

 private:
  /// By atomic number, and by that of both elements.
  std::vector<std::optional<ElementData>> elements_;
  std::vector<std::optional<double>> pairs_;
};

}  // namespace hteflow::chem
