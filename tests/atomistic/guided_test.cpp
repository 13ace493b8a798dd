#include "hteflow/elastic/guided.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/resources.hpp"
#include "support/cells.hpp"
#include "support/support.hpp"

namespace hteflow::atomistic {
namespace {

const Potential& guiding_potential() {
  static const auto potential = load_refractory10(resource("db/refractory10.pot"), "builtin");
  return *potential;
}

/// The built-in potential, told that the cell holds other elements: it guides poorly.
class Misled final : public crystal::Relaxer {
 public:
  explicit Misled(std::map<std::string, std::string> taken_for)
      : taken_for_(std::move(taken_for)), relaxer_(guiding_potential()) {}

  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    crystal::Request other = request;
    for (std::string& symbol : other.start.symbols) symbol = taken_for_.at(symbol);
    std::optional<crystal::Relaxed> relaxed = relaxer_.relax(other);
    relaxed->frame.structure.symbols = request.start.symbols;
    return relaxed;
  }
  bool immediate() const override { return true; }

 private:
  std::map<std::string, std::string> taken_for_;
  PotentialRelaxer relaxer_;
};

/// An engine whose answers come one call late, as those of a campaign do.
class Queued final : public crystal::Relaxer {
 public:
  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    if (const auto found = done.find(request.label); found != done.end()) {
      EXPECT_EQ(Json(request.start), starts_.at(request.label)) << request.label;
      return found->second;
    }
    starts_[request.label] = request.start;
    done[request.label] = *PotentialRelaxer(guiding_potential()).relax(request);
    relaxations += request.free == crystal::Freedom::nothing ? 0 : 1;
    return std::nullopt;
  }

  std::map<std::string, crystal::Relaxed> done;
  int relaxations = 0;

 private:
  std::map<std::string, Json> starts_;
};

elastic::Guided guided_to_the_end(const crystal::Structure& cell, const elastic::Options& options,
                                  crystal::Relaxer& cheap, crystal::Relaxer& engine,
                                  bool one_sided = true) {
  std::map<std::string, Json> stored;
  elastic::Guide guide(cheap);
  const auto advisor = [&](const Json& question, const std::string& /*label*/) {
    const auto [entry, is_new] = stored.try_emplace(fingerprint(question));
    if (is_new) entry->second = Json::parse(dump(guide.advise(question)));
    return is_new ? std::nullopt : std::optional<Json>(std::in_place, entry->second);
  };
  for (int pass = 0; pass < 500; ++pass)
    if (auto guided = elastic::measure_guided(cell, options, {0.1, one_sided}, engine, advisor))
      return *guided;
  throw Error("the measurement does not end");
}

elastic::Tensor fully_relaxed(const crystal::Structure& cell, const elastic::Options& options,
                              crystal::Relaxer&& relaxer) {
  return elastic::measure(cell, options, relaxer)->fit.tensor;
}

double largest_gap(const elastic::Tensor& a, const elastic::Tensor& b) {
  return (a - b).cwiseAbs().maxCoeff();
}

TEST(Guided, RelaxesACellToTheEnginesEnergyAndVolumeByPointsAlone) {
  const crystal::Request request{"cell", test::ideal_cell("MoNbTi", 12, 16.8),
                                 crystal::Freedom::volume};
  const crystal::Relaxed exact = *PotentialRelaxer(guiding_potential()).relax(request);
  Misled cheap({{"Mo", "W"}, {"Nb", "Ta"}, {"Ti", "V"}});
  elastic::Guide guide(cheap);
  const auto advisor = [&](const Json& question, const std::string& /*label*/) {
    return std::optional<Json>(std::in_place, guide.advise(question));
  };
  Queued engine;
  std::optional<crystal::Relaxed> found;
  for (int pass = 0; pass < 30 && !found; ++pass)
    found = elastic::relax_guided(request, 0.1, engine, advisor);
  ASSERT_TRUE(found);
  EXPECT_NEAR(found->frame.energy_eV, exact.frame.energy_eV, 1e-3);
  EXPECT_NEAR(found->frame.structure.volume() / exact.frame.structure.volume(), 1, 1e-3);
  EXPECT_EQ(engine.relaxations, 0);
  EXPECT_LT(found->evaluations, exact.evaluations);
}

TEST(Guided, GivesTheEnginesTensorAndNotThatOfAWrongGuide) {
  const std::map<std::string, std::string> wrong{{"Mo", "W"}, {"Nb", "Ta"}, {"Ti", "V"}};
  for (const auto& [formula, atoms] : {std::pair{"MoNbTi", 12}, {"MoTi", 8}, {"Mo2Nb", 3}}) {
    for (const bool free_shape : {true, false}) {
      const crystal::Structure cell = test::ideal_cell(formula, atoms, 16.8);
      const elastic::Options options{.free_shape = free_shape};
      const auto exact = fully_relaxed(cell, options, PotentialRelaxer(guiding_potential()));
      ASSERT_GT(largest_gap(fully_relaxed(cell, options, Misled(wrong)), exact), 30);

      Misled cheap(wrong);
      Queued engine;
      const elastic::Guided guided = guided_to_the_end(cell, options, cheap, engine);
      EXPECT_LT(largest_gap(guided.measurement.fit.tensor, exact), 2) << formula << free_shape;
      EXPECT_EQ(engine.relaxations, 0);
      EXPECT_EQ(guided.measurement.evaluations, std::ssize(engine.done));
      EXPECT_LT(guided.error_GPa, 3);
    }
  }
}

TEST(Guided, NeedsOnePointForEachCellWithAPerfectGuide) {
  const auto points = [](const crystal::Structure& cell, bool one_sided) {
    PotentialRelaxer cheap(guiding_potential());
    Queued engine;
    return guided_to_the_end(cell, {}, cheap, engine, one_sided).measurement.evaluations;
  };
  EXPECT_EQ(points(test::ideal_cell("MoNbTi", 36, 16.8), true), 1 + 6);
  EXPECT_EQ(points(test::ideal_cell("MoNbTi", 36, 16.8), false), 1 + 12);
  EXPECT_EQ(points(test::b2_cell("Mo", "Nb", 3.2), true), 1 + 3);
}

/// The built-in potential, which counts its evaluations.
class Counted final : public crystal::Relaxer {
 public:
  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    std::optional relaxed = relaxer_.relax(request);
    evaluations += relaxed->evaluations;
    return relaxed;
  }
  bool immediate() const override { return true; }

  int evaluations = 0;

 private:
  PotentialRelaxer relaxer_{guiding_potential()};
};

TEST(Guided, AGuideThatIsKeptAdvisesAsAFreshOneWithLessWork) {
  for (const bool one_sided : {true, false}) {
    Counted kept;
    elastic::Guide guide(kept);
    int fresh_evaluations = 0;
    const auto advisor = [&](const Json& question, const std::string& label) {
      Counted fresh;
      const Json advice = guide.advise(question);
      EXPECT_EQ(advice, elastic::advise(question, fresh)) << label;
      fresh_evaluations += fresh.evaluations;
      return std::optional<Json>(std::in_place, advice);
    };
    for (const char* formula : {"MoNbTi", "Mo2Nb"}) {
      Misled engine({{"Mo", "W"}, {"Nb", "Ta"}, {"Ti", "V"}});
      EXPECT_TRUE(elastic::measure_guided(test::ideal_cell(formula, 12, 16.8), {.free_shape = true},
                                          {0.1, one_sided}, engine, advisor));
    }
    EXPECT_LT(kept.evaluations, 0.7 * fresh_evaluations);
  }
}

/// The built-in potential with more anharmonicity, which leaves its constants as they are: each
/// stress gains `extra` of the strain from the first cell that it sees.
class Anharmonic final : public crystal::Relaxer {
 public:
  using Extra = std::function<crystal::Voigt(const crystal::Voigt&)>;
  explicit Anharmonic(Extra extra) : extra_(std::move(extra)) {}

  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    if (!first_) first_ = request.start;
    std::optional relaxed = PotentialRelaxer(guiding_potential()).relax(request);
    relaxed->frame.stress += extra_(crystal::engineering(
        crystal::deformation(*first_, request.start) - Eigen::Matrix3d::Identity()));
    return relaxed;
  }

 private:
  Extra extra_;
  std::optional<crystal::Structure> first_;
};

TEST(Guided, SixStrainsAreBlindToTheAnharmonicityOfACubicCrystal) {
  const crystal::Structure cell = test::ideal_cell("MoNbW", 36, 16.8);
  const auto exact = fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()));
  Random random(5);
  for (int trial = 0; trial < 3; ++trial) {
    const double c111 = random.uniform(-8000, 0);
    const double c112 = random.uniform(-2000, 0);
    const double c155 = random.uniform(-2000, 0);
    Anharmonic engine([=](const crystal::Voigt& e) {
      crystal::Voigt stress;
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        stress[i] =
            (c111 * e[i] * e[i] + c112 * (e[j] * e[j] + e[k] * e[k] + 2 * e[i] * (e[j] + e[k])) +
             c155 * (e[j + 3] * e[j + 3] + e[k + 3] * e[k + 3])) /
            2;
        stress[i + 3] = c155 * (e[j] + e[k]) * e[i + 3];
      }
      return stress;
    });
    PotentialRelaxer cheap(guiding_potential());
    const elastic::Measurement found = guided_to_the_end(cell, {}, cheap, engine).measurement;
    EXPECT_TRUE(found.one_sided);
    EXPECT_LT(largest_gap(found.fit.tensor, exact), 1);
  }
}

TEST(Guided, OtherAnharmonicityCallsForTheOppositeStrains) {
  const crystal::Structure cell = test::ideal_cell("MoNbW", 36, 16.8);
  Anharmonic engine([](const crystal::Voigt& e) {
    constexpr double kC124 = 600;
    return crystal::Voigt{kC124 * e[1] * e[3], kC124 * e[0] * e[3], 0, kC124 * e[0] * e[1], 0, 0};
  });
  PotentialRelaxer cheap(guiding_potential());
  const elastic::Measurement found = guided_to_the_end(cell, {}, cheap, engine).measurement;
  EXPECT_FALSE(found.one_sided);
  EXPECT_EQ(found.evaluations, 1 + 12);
  EXPECT_LT(
      largest_gap(found.fit.tensor, fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()))),
      0.5);
}

TEST(Guided, AnharmonicityThatLeavesTheFitSymmetricCallsForThemToo) {
  const crystal::Structure cell = test::ideal_cell("MoNbW", 36, 16.8);
  // From six strains, C11 would be too high by C114 times the strain, which is 5 GPa.
  Anharmonic engine([](const crystal::Voigt& e) {
    constexpr double kC111 = 2000;
    constexpr double kC114 = 500;
    const double half_square = e[0] * e[0] / 2;
    return crystal::Voigt{
        kC111 * half_square + kC114 * e[0] * e[3], 0, 0, kC114 * half_square, 0, 0};
  });
  PotentialRelaxer cheap(guiding_potential());
  const elastic::Measurement found = guided_to_the_end(cell, {}, cheap, engine).measurement;
  EXPECT_FALSE(found.one_sided);
  EXPECT_LT(
      largest_gap(found.fit.tensor, fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()))),
      0.5);
}

/// The stress C_abc e_b e_c / 2, for 56 third-order constants that are drawn up to this size.
Anharmonic::Extra random_anharmonicity(double largest_GPa, Random& random) {
  std::map<std::array<int, 3>, double> constants;
  std::array<elastic::Tensor, 6> slices;
  for (int n = 0; n < 6 * 6 * 6; ++n) {
    std::array indices{n / 36, n / 6 % 6, n % 6};
    std::ranges::sort(indices);
    slices[n / 36](n / 6 % 6, n % 6) =
        constants.try_emplace(indices, random.uniform(-largest_GPa, largest_GPa)).first->second;
  }
  return [slices](const crystal::Voigt& e) {
    crystal::Voigt stress;
    for (int a = 0; a < 6; ++a) stress[a] = e.dot(slices[a] * e) / 2;
    return stress;
  };
}

TEST(Guided, TheEstimatesCoverTheErrorsOfRandomAnharmonicity) {
  const crystal::Structure cell = test::ideal_cell("MoNbW", 36, 16.8);
  const auto exact = fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()));
  Random random(7);
  int constants_covered = 0;
  for (const double largest_GPa : {30, 50, 70, 90, 110, 130, 300, 1000}) {
    Anharmonic engine(random_anharmonicity(largest_GPa, random));
    PotentialRelaxer cheap(guiding_potential());
    const elastic::Guided guided = guided_to_the_end(cell, {}, cheap, engine);
    const elastic::Tensor& found = guided.measurement.fit.tensor;
    EXPECT_LT(largest_gap(found, exact), guided.element_error_GPa.value_or(0)) << largest_GPa;
    // The estimate takes the scatter for noise, and that grows as these constants times the strain.
    EXPECT_LT(guided.element_error_GPa.value_or(0), std::max(6.0, 0.015 * largest_GPa));
    const elastic::Tensor cubic = elastic::cubic_tensor(elastic::cubic_projection(found - exact));
    constants_covered += cubic.cwiseAbs().maxCoeff() < guided.error_GPa ? 1 : 0;
  }
  EXPECT_GE(constants_covered, 6);
}

TEST(Guided, StoredAdviceMayLackTheErrorOfTheElements) {
  PotentialRelaxer cheap(guiding_potential());
  PotentialRelaxer engine(guiding_potential());
  const auto advisor = [&](const Json& question, const std::string& /*label*/) {
    Json advice = elastic::advise(question, cheap);
    advice.erase("element_error_GPa");
    return std::optional<Json>(std::in_place, advice);
  };
  const auto guided =
      elastic::measure_guided(test::b2_cell("Mo", "Nb", 3.2), {}, {}, engine, advisor);
  ASSERT_TRUE(guided);
  EXPECT_EQ(guided->element_error_GPa, std::nullopt);
}

TEST(Protocol, FinishesAShapeThatTheEngineLeftShort) {
  /// Its first reference is sheared by 1 %, as a tolerance on the stress leaves a soft cell.
  class Hasty final : public crystal::Relaxer {
    std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
      PotentialRelaxer relaxer(guiding_potential());
      std::optional relaxed = relaxer.relax(request);
      if (request.label != "reference") return relaxed;
      const Eigen::Matrix3d f = elastic::stretch({0.01, -0.01, 0, 0, 0, 0});
      return relaxer.relax({"short", relaxed->frame.structure.deformed(f), crystal::Freedom::ions});
    }
  };
  const crystal::Structure cell = test::ideal_cell("MoNbTi", 12, 16.8);
  const auto gap = [&](const elastic::Options& options) {
    return largest_gap(fully_relaxed(cell, options, Hasty()),
                       fully_relaxed(cell, options, PotentialRelaxer(guiding_potential())));
  };
  EXPECT_GT(gap({.free_shape = false}), 5);
  EXPECT_LT(gap({.free_shape = true}), 0.2);
}

TEST(Guided, FallsBackToFullRelaxationsIfTheGuideFails) {
  class Broken final : public crystal::Relaxer {
    std::optional<crystal::Relaxed> relax(const crystal::Request& /*request*/) override {
      throw Failure("collapsed", "two atoms have met");
    }
  } cheap;
  const crystal::Structure cell = test::ideal_cell("MoTi", 8, 16.8);
  Queued engine;
  const elastic::Guided guided = guided_to_the_end(cell, {.use_symmetry = false}, cheap, engine);
  EXPECT_EQ(guided.fallback, "two atoms have met");
  EXPECT_EQ(engine.relaxations, 13);
  EXPECT_LT(largest_gap(guided.measurement.fit.tensor,
                        fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()))),
            0.5);
}

TEST(Guided, LeavesACellThatDoesNotSettleToTheEngine) {
  /// The single points of one cell have a force that no move removes.
  class Restless final : public crystal::Relaxer {
   public:
    explicit Restless(std::string label) : label_(std::move(label)) {}

    std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
      std::optional relaxed = PotentialRelaxer(guiding_potential()).relax(request);
      if (request.label.starts_with(label_))
        relaxed->frame.forces(0, 0) += request.label.back() % 2 == 0 ? 0.3 : -0.3;
      return relaxed;
    }

   private:
    std::string label_;
  };
  const crystal::Structure cell = test::ideal_cell("MoTi", 8, 16.8);
  const elastic::Options options{.use_symmetry = false};
  const auto exact = fully_relaxed(cell, options, PotentialRelaxer(guiding_potential()));
  for (const char* label : {"reference", "mixed3-plus"}) {
    Restless engine(label);
    PotentialRelaxer cheap(guiding_potential());
    const elastic::Guided guided = guided_to_the_end(cell, options, cheap, engine);
    EXPECT_THAT(guided.relaxed_in_full, testing::ElementsAre(label));
    EXPECT_TRUE(guided.soft);
    EXPECT_LT(largest_gap(guided.measurement.fit.tensor, exact), 2) << label;
  }
}

}  // namespace
}  // namespace hteflow::atomistic
