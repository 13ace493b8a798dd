#include "hteflow/elastic/guided.hpp"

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
class Misled final : public elastic::Relaxer {
 public:
  explicit Misled(std::map<std::string, std::string> taken_for)
      : taken_for_(std::move(taken_for)), relaxer_(guiding_potential()) {}

  std::optional<elastic::Relaxed> relax(const elastic::Request& request) override {
    elastic::Request other = request;
    for (std::string& symbol : other.start.symbols) symbol = taken_for_.at(symbol);
    std::optional<elastic::Relaxed> relaxed = relaxer_.relax(other);
    relaxed->frame.structure.symbols = request.start.symbols;
    return relaxed;
  }
  bool immediate() const override { return true; }

 private:
  std::map<std::string, std::string> taken_for_;
  PotentialRelaxer relaxer_;
};

/// An engine whose answers come one call late, as those of a campaign do.
class Queued final : public elastic::Relaxer {
 public:
  std::optional<elastic::Relaxed> relax(const elastic::Request& request) override {
    if (const auto found = done.find(request.label); found != done.end()) {
      EXPECT_EQ(Json(request.start), starts_.at(request.label)) << request.label;
      return found->second;
    }
    starts_[request.label] = request.start;
    done[request.label] = *PotentialRelaxer(guiding_potential()).relax(request);
    relaxations += request.free == elastic::Freedom::nothing ? 0 : 1;
    return std::nullopt;
  }

  std::map<std::string, elastic::Relaxed> done;
  int relaxations = 0;

 private:
  std::map<std::string, Json> starts_;
};

elastic::Guided guided_to_the_end(const crystal::Structure& cell, const elastic::Options& options,
                                  elastic::Relaxer& cheap, Queued& engine) {
  std::map<std::string, Json> stored;
  const auto advisor = [&](const Json& question, const std::string& /*label*/) {
    const auto [entry, is_new] = stored.try_emplace(fingerprint(question));
    if (is_new) entry->second = Json::parse(dump(elastic::advise(question, cheap)));
    return is_new ? std::nullopt : std::optional<Json>(std::in_place, entry->second);
  };
  for (int pass = 0; pass < 500; ++pass)
    if (auto guided = elastic::measure_guided(cell, options, 0.1, engine, advisor)) return *guided;
  throw Error("the measurement does not end");
}

elastic::Tensor fully_relaxed(const crystal::Structure& cell, const elastic::Options& options,
                              elastic::Relaxer&& relaxer) {
  return elastic::measure(cell, options, relaxer)->fit.tensor;
}

double largest_gap(const elastic::Tensor& a, const elastic::Tensor& b) {
  return (a - b).cwiseAbs().maxCoeff();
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
      EXPECT_LT(guided.error_GPa, 2);
    }
  }
}

TEST(Guided, NeedsOnePointForEachCellWithAPerfectGuide) {
  const crystal::Structure cell = test::ideal_cell("MoNbTi", 12, 16.8);
  PotentialRelaxer cheap(guiding_potential());
  Queued engine;
  EXPECT_EQ(guided_to_the_end(cell, {}, cheap, engine).measurement.evaluations,
            elastic::count_relaxations(cell, {}));
}

TEST(Guided, FallsBackToFullRelaxationsIfTheGuideFails) {
  class Broken final : public elastic::Relaxer {
    std::optional<elastic::Relaxed> relax(const elastic::Request& /*request*/) override {
      throw Failure("collapsed", "two atoms have met");
    }
  } cheap;
  const crystal::Structure cell = test::ideal_cell("MoTi", 8, 16.8);
  Queued engine;
  const elastic::Guided guided = guided_to_the_end(cell, {}, cheap, engine);
  EXPECT_EQ(guided.fallback, "two atoms have met");
  EXPECT_EQ(engine.relaxations, elastic::count_relaxations(cell, {}));
  EXPECT_LT(largest_gap(guided.measurement.fit.tensor,
                        fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()))),
            0.5);
}

TEST(Guided, FallsBackIfThePointsDoNotSettle) {
  /// Its single points have a force that no move removes.
  class Restless final : public elastic::Relaxer {
    std::optional<elastic::Relaxed> relax(const elastic::Request& request) override {
      std::optional relaxed = PotentialRelaxer(guiding_potential()).relax(request);
      if (request.free == elastic::Freedom::nothing)
        relaxed->frame.forces(0, 0) += ++points_ % 2 == 0 ? 0.3 : -0.3;
      return relaxed;
    }
    int points_ = 0;
  } engine;
  const crystal::Structure cell = test::ideal_cell("MoTi", 8, 16.8);
  PotentialRelaxer cheap(guiding_potential());
  const auto guided =
      elastic::measure_guided(cell, {}, 0.1, engine, [&](const Json& question, const std::string&) {
        return std::optional<Json>(std::in_place, elastic::advise(question, cheap));
      });
  EXPECT_THAT(guided->fallback, testing::HasSubstr("reference is not relaxed"));
  EXPECT_LT(largest_gap(guided->measurement.fit.tensor,
                        fully_relaxed(cell, {}, PotentialRelaxer(guiding_potential()))),
            0.5);
}

}  // namespace
}  // namespace hteflow::atomistic
