#include "stage.hpp"

#include <cmath>
#include <span>

#include "../row.hpp"
#include "hteflow/base/schema.hpp"
#include "hteflow/studies/engines.hpp"

namespace hteflow::studies::alloys {
namespace {

/// The cells of one alloy, as its row describes them.
struct CellRecord {
  const Settings& settings;
  std::span<const Cell> cells;

  template <class Value>
  Value largest(Value Cell::* which) const {
    return std::ranges::max(cells, {}, which).*which;
  }
};

const schema::Columns<CellRecord> kCellRecordColumns(
    schema::Group::method,
    {
        {{"lattice", "", "Lattice", "The parent lattice of the cell."},
         [](const CellRecord& r) -> Json { return r.settings.value("sqs.lattice"); }},
        {{"sqs_score", "", "SQS score",
          "How far the pair correlations of the cell are from those of a random alloy; 0 is a "
          "perfect match."},
         [](const CellRecord& r) -> Json { return r.largest(&Cell::score); }},
        {{"sqs_seed", "", "SQS seed", "The seed of the search for the cell."},
         [](const CellRecord& r) -> Json { return r.settings.value("sqs.seed"); }},
        {{"composition_error_pct", "at%", "Error of the composition",
          "The largest difference between an element's share of the cell and of the alloy, if they "
          "differ."},
         [](const CellRecord& r) -> Json {
           const double error = r.largest(&Cell::composition_error_pct);
           return error > 0 ? Json(error) : schema::absent();
         }},
        {{"cell_error_GPa", "GPa", "Error of the cell",
          "How far C11, C12 and C44 of a small cell that the potential picked may lie from those "
          "of a large one. All three are nearer in nine alloys of ten."},
         [](const CellRecord& r) -> Json {
           const std::optional<double> error = r.largest(&Cell::cell_error_GPa);
           return error ? Json(*error) : schema::absent();
         }},
    });

constexpr double kLargestCellErrorGPa = 10;

const schema::Flags<CellRecord> kCellRecordFlags({
    {{"atypical_cell",
      "`cell_error_GPa` is over 10 GPa: no small cell represents this alloy. Give `sqs.atoms` a "
      "larger number.",
      {"cell", "strength"}},
     [](const CellRecord& r) { return r.largest(&Cell::cell_error_GPa) > kLargestCellErrorGPa; }},
});

/// The symbols of a cell of about this composition.
std::vector<std::string> atoms_of(const chem::Composition& alloy, int atoms) {
  std::vector<std::string> symbols;
  double share = 0;
  for (const auto& part : alloy.parts())
    symbols.resize(std::lround((share += alloy.fraction(part.element)) * atoms), part.element);
  return symbols;
}

}  // namespace

Keys Stage::keys() {
  Keys keys = Cells::keys();
  keys.push_back({"sqs.cells",
                  Key::Type::integer,
                  1,
                  "Independent cells for each alloy, whose mean has a standard error",
                  {},
                  1,
                  Cells::kMostCells});
  keys.push_back(
      engine_key("elastic.engine", "builtin", "Computes forces and stresses", force_engines()));
  keys.back().choices.emplace_back("none");
  for (const PropertyKind& property : properties())
    keys.insert(keys.end(), property.keys.begin(), property.keys.end());
  return keys;
}

Stage::Stage(Settings settings, const chem::Tables& tables, const Scope& scope)
    : settings_(std::move(settings)),
      tables_(tables),
      cells_(settings_),
      engine_(engine_name() == "none"
                  ? nullptr
                  : make_engine(force_engines(), settings_, "elastic.engine", scope)) {
  for (const PropertyKind& kind : properties())
    if (auto property = kind.make({settings_, tables_, engine_.get()}))
      properties_.push_back(std::move(property));
}

std::string Stage::method() const {
  Json parts = {engine_ ? engine_->provenance() : ""};
  for (const Key& key : Cells::keys()) parts.push_back(settings_.value(key.name));
  parts.push_back(cell_count());
  for (const auto& property : properties_)
    if (const std::string own = property->method(); !own.empty()) parts.push_back(own);
  return fingerprint(parts);
}

void Stage::validate(const std::vector<std::string>& elements) const {
  if (!engine_) return;
  engine_->validate();
  if (elements.empty()) return;
  const bool bcc = lattice() == crystal::Lattice::bcc;
  if (const std::string why = engine_->objection(elements, bcc); !why.empty())
    settings_.reject("sqs.lattice", why + "; use nequix, ase or DFT");
  for (const auto& property : properties_) property->validate(elements, bcc);
}

void Stage::validate(const OwnStructure& structure) const {
  if (!engine_) return;
  const bool bcc = crystal::is_bcc(structure.cell);
  if (const std::string why = engine_->objection(structure.cell.symbols, bcc); !why.empty())
    throw InputError(Location{structure.source}, "{}; use the engine nequix, ase or DFT", why);
  for (const auto& property : properties_) property->validate(structure.cell.symbols, bcc);
}

int Stage::atoms(const Specimen& specimen) const {
  return specimen.own ? specimen.own->cell.size()
                      : cells_.atoms(specimen.alloy, purpose(), tables_);
}

Forecast Stage::forecast(const Specimen& specimen) const {
  Forecast total;
  if (!engine_) return total;
  const auto& [alloy, own] = specimen;
  const std::vector<std::string> symbols = atoms_of(alloy, atoms(specimen));
  const bool bcc = own ? crystal::is_bcc(own->cell) : lattice() == crystal::Lattice::bcc;
  for (int cell = 0; cell < (own ? 1 : cell_count()); ++cell)
    for (const auto& property : properties_) total += property->forecast(symbols, bcc);
  return total;
}

std::optional<std::vector<Cell>> Stage::cells_of(const chem::Composition& alloy, Plan& plan) const {
  std::vector<Cell> cells;
  bool complete = true;
  for (int index = 0; index < cell_count(); ++index) {
    std::optional<Cell> cell = cells_.cell(alloy, index, purpose(), tables_, plan);
    complete = complete && cell.has_value();
    if (cell && !cell->repeated) cells.push_back(std::move(*cell));
  }
  return complete ? std::optional(std::move(cells)) : std::nullopt;
}

std::optional<Json> Stage::compute(const Specimen& specimen, Plan& plan, std::string& step) const {
  const auto& [alloy, own] = specimen;
  Subject subject{alloy, own ? std::nullopt : std::optional(lattice())};
  Json fields = {{"flags", Json::array()}};
  if (engine_ && own) {
    step = "elastic";
    subject.cells = {own->cell};
    add_engine_columns(engine_name(), *engine_, fields);
  } else if (engine_) {
    step = "sqs";
    const std::optional<std::vector<Cell>> cells = cells_of(alloy, plan);
    if (!cells) return std::nullopt;
    step = "elastic";
    for (const Cell& cell : *cells) subject.cells.push_back(cell.structure);
    add_engine_columns(engine_name(), *engine_, fields);
    if (cell_count() > 1) fields["cells"] = cells->size();
    const CellRecord record{settings_, *cells};
    kCellRecordColumns.write(record, fields);
    kCellRecordFlags.write(record, fields);
  }
  return add_properties(std::move(subject), std::move(fields), plan);
}

std::optional<Json> Stage::complete(const chem::Composition& alloy, const Json& predicted,
                                    Plan& plan) const {
  Subject subject{.alloy = alloy,
                  .lattice = lattice(),
                  .volume_A3 = member<double>(predicted, "volume_A3_per_atom")};
  const auto constant = [&](const char* name) { return member<double>(predicted, name); };
  if (lattice() != crystal::Lattice::hcp && constant("C11_GPa") && constant("C12_GPa") &&
      constant("C44_GPa"))
    subject.constants =
        chem::CubicConstants{*constant("C11_GPa"), *constant("C12_GPa"), *constant("C44_GPa")};
  Json fields = {{"engine", kPredictedEngine}, {"dft", false}, {"predicted", true}};
  schema::merge(predicted, fields);
  return add_properties(std::move(subject), std::move(fields), plan);
}

std::optional<Json> Stage::add_properties(Subject subject, Json fields, Plan& plan) const {
  for (const auto& property : properties_)
    if (!property->add(subject, fields, plan)) return std::nullopt;
  return std::optional<Json>(std::in_place, std::move(fields));
}

std::optional<Json> Stage::run(const Task& task, TaskContext& context) const {
  if (Cells::performs(task)) return std::optional<Json>(std::in_place, cells_.perform(task));
  for (const auto& property : properties_)
    if (property->performs(task))
      return std::optional<Json>(std::in_place, property->run(task, context));
  if (engine_ && engine_->performs(task))
    return std::optional<Json>(std::in_place, engine_->run(task, context));
  return std::nullopt;
}

}  // namespace hteflow::studies::alloys
