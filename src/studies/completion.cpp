#include "hteflow/studies/completion.hpp"

#include <atomic>

#include "hteflow/base/parallel.hpp"
#include "hteflow/calphad/transitions.hpp"
#include "hteflow/chem/rules.hpp"
#include "hteflow/learn/rows.hpp"

namespace hteflow::studies {
namespace {

Json screening_additions(const Json& row) {
  const auto alloy = chem::Composition::parse(learn::text_in(row, "formula"));
  const chem::Descriptors descriptors = chem::describe(alloy);
  Json fields = chem::descriptor_fields(descriptors);
  fields["passed_screening"] = chem::violations(descriptors, alloy.size()).empty();
  if (const auto& mixed = descriptors.constants; mixed && learn::may_be_bcc(row)) {
    const std::array constants{mixed->c11_GPa, mixed->c12_GPa, mixed->c44_GPa};
    for (const auto& item : row.items()) {
      if (const auto which = learn::cubic_constant(item.key()))
        fields["rom_" + item.key()] = constants.at(*which);
    }
  }
  return fields;
}

}  // namespace

void add_screening(std::vector<Json>& rows) {
  for (Json& row : rows) {
    Json fields;
    try {
      fields = screening_additions(row);
    } catch (const InputError&) {
      continue;
    }
    for (const auto& item : fields.items()) {
      if (row[item.key()].is_null()) row[item.key()] = item.value();
    }
  }
}

void add_bcc_verdicts(std::vector<Json>& rows, const calphad::Database& database,
                      const std::function<void(std::size_t, std::size_t)>& progress) {
  std::atomic<std::size_t> done = 0;
  parallel_for(rows.size(), 0, [&](std::size_t i) {
    if (progress) progress(++done, rows.size());
    if (!rows[i]["single_bcc_before_melting"].is_null()) return;
    try {
      const auto alloy = chem::Composition::parse(learn::text_in(rows[i], "formula"));
      rows[i]["single_bcc_before_melting"] =
          calphad::find_transitions(database, alloy).single_bcc_before_melting();
    } catch (const Error&) {
      return;
    }
  });
}

}  // namespace hteflow::studies
