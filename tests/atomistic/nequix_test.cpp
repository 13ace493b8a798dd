#include "hteflow/atomistic/nequix.hpp"

#include "checks.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/elastic/protocol.hpp"

namespace hteflow::atomistic {
namespace {

const Potential& published() {
  static const auto potential =
      load_nequix(read_nequix(test::outside_data("potentials/nequix-oam-1-pft.nqx")), "published");
  return *potential;
}

/// A file with the layout of the published one, and random numbers in it.
std::string random_weights() {
  std::vector<int> numbers(89);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::string file = dump({{"atomic_numbers", numbers},
                           {"scale", 1},
                           {"shift", 0},
                           {"avg_n_neighbors", 40},
                           {"cutoff", 6.0}}) +
                     '\n';
  Random random(1);
  const auto add = [&](int rows, int columns, double width = 1) {
    const std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}), }}",
                    rows == 0 ? fmt::format("{},", columns) : fmt::format("{}, {}", rows, columns));
    file += std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header;
    for (int n = 0; n < std::max(rows, 1) * columns; ++n) {
      const auto value = static_cast<float>(random.uniform(-width, width));
      file.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  };
  using Widths = std::vector<int>;
  const auto add_layer = [&](int radial, const Widths& inputs, const Widths& gathered,
                             const Widths& outputs) {
    add(8, 64, 3);
    add(64, 64, 0.4);
    add(64, radial, 0.4);
    for (const int width : inputs) add(width, width);
    for (std::size_t l = 0; l < outputs.size(); ++l) add(gathered[l], outputs[l]);
    for (std::size_t l = 0; l < std::min(inputs.size(), outputs.size()); ++l)
      add(inputs[l], outputs[l]);
    for (const int width : outputs) add(0, width, 10);
  };
  const Widths hidden{128, 64, 32, 32};
  const Widths gated{256, 64, 32, 32};
  add(0, 89);
  add_layer(356, {89}, {89, 89, 89, 89}, gated);
  for (int layer = 0; layer < 2; ++layer) add_layer(1312, hidden, {256, 352, 384, 320}, gated);
  add_layer(256, hidden, {256}, {128});
  add(128, 1);
  return file;
}

TEST(Nequix, AnyWeightsGiveConsistentForcesAndAnEnergyThatRotationKeeps) {
  const auto potential = load_nequix(random_weights(), "random");
  Random random(2);
  const crystal::Structure cell = test::rattled(test::ideal_cell("CrNbW", 3, 17), 0.3, random);
  const crystal::Frame frame = potential->evaluate(cell);
  ASSERT_GT(frame.forces.norm(), 0.02);
  test::expect_derivatives(*potential, cell, 0.01, 0.005 * frame.forces.norm() + 1e-4);
  const Eigen::Matrix3d turn = test::random_rotation(random);
  const crystal::Frame turned = potential->evaluate(cell.deformed(turn));
  EXPECT_NEAR(turned.energy_eV, frame.energy_eV, 1e-5);
  EXPECT_LT((turned.forces - frame.forces * turn.transpose()).norm(), 1e-4);
}

TEST(Nequix, RefusesADamagedFile) {
  using testing::HasSubstr;
  const std::string weights = random_weights();
  const auto fault = [](const std::string& bytes) {
    return test::message_of([&] { load_nequix(bytes, "w.nqx"); });
  };
  EXPECT_THAT(fault(""), HasSubstr("w.nqx: the first line"));
  EXPECT_THAT(fault("<html>\n"), HasSubstr("the first line"));
  EXPECT_THAT(fault(weights.substr(0, weights.size() - 1)), HasSubstr("ends inside array 63"));
  EXPECT_THAT(fault(std::string(weights).replace(weights.find("(8, 64)"), 7, "(64, 8)")),
              HasSubstr("array 2 is not"));
  const test::TempDir folder;
  EXPECT_THAT(test::message_of([&] { read_nequix(folder.write("w.nqx", weights)); }),
              HasSubstr("SHA-256 differs"));
  EXPECT_THAT(test::message_of([&] { read_nequix(folder.path() / "none"); }),
              HasSubstr("hteflow download nequix"));
}

TEST(Nequix, MatchesTheReferenceCases) {
  REQUIRE_OUTSIDE_DATA();
  const Json file = Json::parse(read_file(test::fixture("nequix_reference_cases.json")));
  for (const Json& expected : file["cases"]) test::expect_case(published(), expected, 1e-4, 1e-5);
}

TEST(Nequix, ForcesAndStressAreDerivativesOfTheEnergy) {
  REQUIRE_OUTSIDE_DATA();
  Random random(3);
  test::expect_derivatives(
      published(), test::rattled(test::ideal_cell("GdO3Ti", 5, 13), 0.2, random), 0.004, 0.002);
}

TEST(Nequix, ConservesEnergyWithoutAThermostat) {
  REQUIRE_OUTSIDE_DATA();
  const crystal::Structure cell = test::ideal_cell("O2Zr", 6, 12, crystal::Lattice::fcc);
  test::expect_conservation(published(), cell, Eigen::Vector<double, 6>{16, 16, 16, 16, 91, 91},
                            400);
}

TEST(Nequix, GivesTheReferenceConstantsOfBccMolybdenum) {
  REQUIRE_OUTSIDE_DATA();
  PotentialRelaxer relaxer(published());
  const Json row =
      elastic::export_fields(*elastic::measure(test::ideal_cell("Mo", 1, 16), {}, relaxer));
  EXPECT_NEAR(std::cbrt(2 * row["volume_A3_per_atom"].get<double>()), 3.166, 0.001);
  EXPECT_NEAR(row["C11_GPa"], 432, 2);
  EXPECT_NEAR(row["C12_GPa"], 195, 2);
  EXPECT_NEAR(row["C44_GPa"], 91, 2);
}

}  // namespace
}  // namespace hteflow::atomistic
