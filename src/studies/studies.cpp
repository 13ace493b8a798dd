#include "hteflow/studies/studies.hpp"

namespace hteflow::studies {

const campaign::Studies& all_studies() {
  static const campaign::Studies studies = {alloy_study(), pyrochlore_study()};
  return studies;
}

}  // namespace hteflow::studies
