#pragma once

/// Inside the program lengths are in Å, energies in eV, stresses and moduli in GPa and
/// temperatures in K, unless a name says otherwise. Constants are CODATA 2018.
namespace hteflow::units {

inline constexpr double kGpaPerEvA3 = 160.2176634;
inline constexpr double kGpaPerKbar = 0.1;
inline constexpr double kEvPerRydberg = 13.605693122994;
inline constexpr double kAngstromPerBohr = 0.529177210903;
inline constexpr double kGramsPerCm3PerAmuA3 = 1.66053906660;
inline constexpr double kBoltzmannEvPerK = 8.617333262e-5;
inline constexpr double kGasConstantJPerMolK = 8.314462618;
inline constexpr double kZeroCelsiusK = 273.15;
inline constexpr double kSecondsPerHour = 3600;

}  // namespace hteflow::units
