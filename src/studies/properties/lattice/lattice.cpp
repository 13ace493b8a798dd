#include <cmath>

#include "hteflow/base/schema.hpp"
#include "hteflow/studies/property.hpp"

namespace hteflow::studies {
namespace {

const schema::Columns<Subject> kLatticeColumn(
    schema::Group::cell,
    {
        {{"lattice_parameter_A", "Å", "Lattice parameter",
          "The edge of the cubic cell of two (BCC) or four (FCC) atoms that has the relaxed "
          "volume, at 0 K.",
          "*a*", 3},
         [](const Subject& r) -> Json {
           return std::cbrt(*r.volume_A3 * (r.lattice == crystal::Lattice::bcc ? 2 : 4));
         }},
    });

class LatticeParameter : public Property {
 public:
  bool add(Subject& subject, Json& row, Plan& /*plan*/) const override {
    if (subject.volume_A3 && subject.lattice && subject.lattice != crystal::Lattice::hcp)
      kLatticeColumn.write(subject, row);
    return true;
  }
};

}  // namespace

PropertyKind lattice_property() {
  return {.make = [](const Means& /*means*/) { return std::make_unique<LatticeParameter>(); }};
}

}  // namespace hteflow::studies
