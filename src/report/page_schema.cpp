#include "page_schema.hpp"

#include <algorithm>

#include "hteflow/base/schema.hpp"
#include "hteflow/studies/engines.hpp"
#include "hteflow/studies/filter.hpp"

namespace hteflow::report {
namespace {

Json flag_for_page(const std::string& name) {
  Json spoilt = Json::array();
  for (const schema::Column& column : schema::columns())
    if (schema::spoils(name, column.name)) spoilt.push_back(column.name);
  const auto known = std::ranges::find(schema::flags(), name, &schema::Flag::name);
  return {{"meaning", known == schema::flags().end() ? "" : known->meaning}, {"spoils", spoilt}};
}

}  // namespace

Json page_schema(const std::set<std::string>& raised) {
  Json columns = Json::object();
  for (const schema::Column& column : schema::columns()) {
    Json& described = columns[std::string(column.name)] = *schema::describe(column.name);
    described["studied"] = column.studied;
  }
  Json flags = Json::object();
  for (const std::string& name : raised) flags[name] = flag_for_page(name);
  Json engines = {{studies::kPredictedEngine, studies::credit_of(studies::kPredictedEngine).label}};
  for (const auto& kind : studies::force_engines()) engines[kind.name] = kind.credit.label;
  return {{"columns", columns},
          {"flags", flags},
          {"engines", engines},
          {"vocabulary", studies::filter_vocabulary()}};
}

}  // namespace hteflow::report
