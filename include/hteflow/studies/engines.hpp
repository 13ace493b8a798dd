#pragma once

#include <algorithm>

#include "hteflow/studies/force_engine.hpp"
#include "hteflow/studies/phase_engine.hpp"

namespace hteflow::studies {

/// The engines that a workflow can name.
const std::vector<EngineKind<ForceEngine>>& force_engines();
const std::vector<EngineKind<PhaseEngine>>& phase_engines();

/// The `engine` of a row that was predicted and not computed.
inline constexpr const char* kPredictedEngine = "model";
/// For any value of that column.
Credit credit_of(const std::string& engine);

/// The key that chooses among `kinds`.
template <class Interface>
Key engine_key(std::string name, const char* fallback, std::string help,
               const std::vector<EngineKind<Interface>>& kinds) {
  Key key{std::move(name), Key::Type::text, fallback, std::move(help)};
  for (const auto& kind : kinds) key.choices.push_back(kind.name);
  return key;
}

/// Adds the engines' own keys.
template <class Interface>
void add_engine_keys(Keys& keys, const std::vector<EngineKind<Interface>>& kinds) {
  for (const auto& kind : kinds) keys.insert(keys.end(), kind.keys.begin(), kind.keys.end());
}

/// Sets what the engines take from the surroundings of a new workflow.
template <class Interface>
void complete_engine_keys(Settings& settings, const std::vector<EngineKind<Interface>>& kinds) {
  for (const auto& kind : kinds)
    if (kind.complete) kind.complete(settings);
}

/// The engine that the setting `key` names.
template <class Interface>
std::unique_ptr<Interface> make_engine(const std::vector<EngineKind<Interface>>& kinds,
                                       const Settings& settings, const std::string& key,
                                       const Scope& scope) {
  return std::ranges::find(kinds, settings.text(key), &EngineKind<Interface>::name)
      ->make(settings, scope);
}

}  // namespace hteflow::studies
