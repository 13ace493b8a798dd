#include <gmock/gmock.h>

#include "hteflow/calphad/transitions.hpp"
#include "toy_database.hpp"

namespace hteflow::calphad::toy {
namespace {

const std::string kCited = kHead + R"(
PHASE OTHER % 2 1 1 ! CONST OTHER :MO:W: !
PAR G(SOLID,MO),, 0;,, N 91Din !
PAR G(SOLID,NB),, 0; 6000 N same !
PAR L(SOLID,MO,NB;0),, -1000; 6000 03Sun !
PAR L(SOLID,NB,W;0),, -2000;,, N Guess !
PAR L(SOLID,MO,W;0),, -3000;,, N unlisted !
PAR G(OTHER,MO:W),, -4000;,, N Rule !
LIST-OF-REFERENCE
NUMBER SOURCE
  91Din 'A.T. Dinsdale'
  03Sun 'B. O'Brien, J.
         Phase Equilib. 1, 2, 3 (2003)'
  Same 'A.T. Dinsdale' !
ADD_REFERENCES Guess 'Estimate: by analogy' Rule 'Note: a convention' Open 'never closed !
)";

std::vector<std::string> cited_by(const Database& database,
                                  const std::vector<std::string>& elements) {
  std::vector<std::string> lines;
  for (const Reference& each : database.references_for(elements))
    lines.push_back(each.key + " " + each.text);
  return lines;
}

TEST(References, AreThoseOfTheParametersInUse) {
  const Database database(kCited, "t.tdb");
  EXPECT_THAT(cited_by(database, {"Nb", "Mo"}),
              testing::ElementsAre("91DIN A.T. Dinsdale",
                                   "03SUN B. O'Brien, J. Phase Equilib. 1, 2, 3 (2003)"));
  EXPECT_THAT(cited_by(database, {"Mo", "W"}),
              testing::ElementsAre("91DIN A.T. Dinsdale", "RULE Note: a convention"));
  EXPECT_EQ(database.references_for({"Mo", "W"}).back().kind, Reference::Kind::note);
  EXPECT_THAT(cited_by(database.selecting({}, {"OTHER"}), {"Mo", "W"}),
              testing::ElementsAre("91DIN A.T. Dinsdale"));
}

TEST(References, DeclareEstimates) {
  const Database database(kCited, "t.tdb");
  EXPECT_THAT(database.estimated_pairs({"Mo", "Nb", "W"}), testing::ElementsAre("Nb-W"));
  EXPECT_THAT(database.unassessed_pairs({"Mo", "Nb", "W"}), testing::IsEmpty());
  EXPECT_EQ(estimates_in_words({"A-B", "A-C", "B-C"}),
            "the parameters of A-B, A-C and B-C are estimates");
}

TEST(References, CoverEveryPairOfTheDefaultDatabase) {
  const Database& database = Database::builtin();
  EXPECT_THAT(database.warnings(), testing::IsEmpty());
  const std::vector<std::string> elements =
      chem::Composition::parse("CrHfMoNbReTaTiVWZr").elements();
  for (std::size_t a = 0; a < elements.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      auto used = database.references_for({elements[a], elements[b]});
      std::erase_if(used, [](const Reference& each) {
        return each.kind == Reference::Kind::note || each.key.starts_with("UNARY");
      });
      ASSERT_EQ(used.size(), 1) << elements[a] << elements[b];
      EXPECT_THAT(used[0].text, testing::ContainsRegex(R"(\((19|20)[0-9][0-9]\))"));
    }
  }
}

TEST(References, AStoredResultWithoutEstimatesStillReads) {
  Json stored = find_transitions(Database::builtin(), chem::Composition::parse("ReV"));
  EXPECT_THAT(stored.get<Transitions>().estimated_pairs, testing::ElementsAre("Re-V"));
  stored.erase("estimated_pairs");
  EXPECT_THAT(stored.get<Transitions>().estimated_pairs, testing::IsEmpty());
}

}  // namespace
}  // namespace hteflow::calphad::toy
