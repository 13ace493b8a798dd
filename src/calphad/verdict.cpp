#include "hteflow/calphad/verdict.hpp"

#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/calphad/database.hpp"

namespace hteflow::calphad {
namespace {

constexpr double kHottestWindowK = 6000;

std::string label_of(Structure structure) { return to_upper(Json(structure).get<std::string>()); }

Verdict judge_window(const Transitions& transitions, const Rule& rule) {
  if (transitions.rule != rule) {
    throw Failure("calphad_rule",
                  "its phases were imported under another calphad.target or calphad.alone_K; "
                  "import them again");
  }
  const std::string target = label_of(rule.target);
  const auto [from_K, to_K] = *rule.window;
  if (const auto& breach = transitions.window_breach) {
    return {false, "fail",
            fmt::format("not single {} at {:.0f} K: {}", target, breach->T_K,
                        join(breach->names(), " + "))};
  }
  if (from_K == to_K) return {true, "pass", fmt::format("single {} at {:g} K", target, from_K)};
  return {true, "pass", fmt::format("single {} from {:g} to {:g} K", target, from_K, to_K)};
}

Verdict judge_melting(const Transitions& transitions, const Rule& rule) {
  const std::string target = label_of(rule.target);
  if (!transitions.solidus_K) return {false, "fail", "no solidus in the range searched"};
  if (transitions.solid != rule.target) {
    return {false, "fail",
            fmt::format("not single {} before melting: {}", target,
                        join(transitions.phases_below_solidus, " + "))};
  }
  return {true, "pass",
          fmt::format("single {} from {:.0f} K to the solidus, {:.0f} K", target,
                      transitions.lowest_single_K.value_or(*transitions.solidus_K),
                      *transitions.solidus_K)};
}

}  // namespace

Window Window::parse(std::string_view text) {
  const auto parts = split(text, ':');
  const Window window{parse_number(parts.front()).value_or(0),
                      parse_number(parts.back()).value_or(0)};
  if (parts.size() > 2 || window.from_K < units::kZeroCelsiusK || window.from_K > window.to_K ||
      window.to_K > kHottestWindowK) {
    throw InputError("expected K or FROM:TO, rising within {} to {} K; found '{}'",
                     units::kZeroCelsiusK, kHottestWindowK, text);
  }
  return window;
}

Keys Rule::keys() {
  return {
      {"calphad.target",
       Key::Type::text,
       "bcc",
       "The disordered phase that must be alone",
       {"bcc", "fcc", "hcp"}},
      {"calphad.alone_K",
       Key::Type::numbers,
       nullptr,
       "A temperature, or [from, to], where it must be alone; unset: just before melting",
       {},
       units::kZeroCelsiusK,
       kHottestWindowK},
  };
}

Rule Rule::from(const Settings& settings) {
  Rule rule{settings.value("calphad.target").get<Structure>()};
  const auto limits = settings.numbers("calphad.alone_K");
  if (limits.empty()) return rule;
  if (limits.size() > 2 || limits.front() > limits.back()) {
    settings.reject("calphad.alone_K", "expected one temperature, or [from, to] in rising order");
  }
  rule.window = Window{limits.front(), limits.back()};
  return rule;
}

Verdict judge(const Transitions& transitions, const Rule& rule) {
  Verdict verdict =
      rule.window ? judge_window(transitions, rule) : judge_melting(transitions, rule);
  if (transitions.ordering_unknown && verdict.pass) {
    verdict.label = "ordering_unknown";
    verdict.reason += "; ordering unknown";
  }
  if (!transitions.estimated_pairs.empty())
    verdict.reason += "; " + estimates_in_words(transitions.estimated_pairs);
  if (!transitions.unassessed_pairs.empty()) {
    verdict.label = "unassessed";
    verdict.reason = fmt::format("unassessed: the database lacks {}; with ideal mixing, {}",
                                 join(transitions.unassessed_pairs, ", "), verdict.reason);
  }
  return verdict;
}

void to_json(Json& json, const Rule& rule) {
  json = {{"target", rule.target}};
  if (rule.window) json["alone_K"] = {rule.window->from_K, rule.window->to_K};
}

void from_json(const Json& json, Rule& rule) {
  rule = {json.at("target").get<Structure>()};
  if (const auto limits = member<std::vector<double>>(json, "alone_K")) {
    rule.window = Window{limits->at(0), limits->at(1)};
  }
}

void to_json(Json& json, const Transitions& transitions) {
  json = {{"solidus_K", or_null(transitions.solidus_K)},
          {"liquidus_K", or_null(transitions.liquidus_K)},
          {"single_bcc_before_melting", transitions.single_bcc_before_melting()},
          {"lowest_single_bcc_K", or_null(transitions.lowest_single_bcc_K())},
          {"unassessed_pairs", transitions.unassessed_pairs},
          {"estimated_pairs", transitions.estimated_pairs},
          {"phases_below_solidus", transitions.phases_below_solidus},
          {"solid", transitions.solid},
          {"lowest_single_K", or_null(transitions.lowest_single_K)}};
  if (transitions.rule.window) json["rule"] = transitions.rule;
  if (transitions.window_breach) json["window_breach"] = *transitions.window_breach;
  if (transitions.ordering_unknown) json["ordering_unknown"] = true;
}

void from_json(const Json& json, Transitions& transitions) {
  transitions = {member<double>(json, "solidus_K"),
                 member<double>(json, "liquidus_K"),
                 json.at("phases_below_solidus").get<std::vector<std::string>>(),
                 json.at("solid").get<Structure>(),
                 member<double>(json, "lowest_single_K"),
                 member<Rule>(json, "rule").value_or(Rule{}),
                 member<Sample>(json, "window_breach"),
                 json.at("unassessed_pairs").get<std::vector<std::string>>(),
                 json.contains("ordering_unknown"),
                 json.value("estimated_pairs", std::vector<std::string>())};
}

}  // namespace hteflow::calphad
