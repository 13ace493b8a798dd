#include "hteflow/codes/repair.hpp"

#include <algorithm>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::codes {
namespace {

std::string value_of(const Tags& tags, const std::string& tag) {
  const auto found = tags.find(tag);
  return found == tags.end() ? "" : found->second;
}

bool same_word(std::string_view a, std::string_view b) { return to_lower(a) == to_lower(b); }

bool changes_method(const Deck& before, const Deck& after, const Repairs& repairs) {
  return before.mesh != after.mesh ||
         std::ranges::any_of(repairs.shared_tags, [&](const std::string& tag) {
           return value_of(before.tags, tag) != value_of(after.tags, tag);
         });
}

std::vector<std::string> describe_changes(const Deck& before, const Deck& after) {
  std::vector<std::string> changes;
  for (const auto& [tag, value] : after.tags) {
    const std::string old = value_of(before.tags, tag);
    if (old != value)
      changes.push_back(fmt::format("{} {} -> {}", tag, old.empty() ? "unset" : old, value));
  }
  const auto note = [&](bool changed, std::string text) {
    if (changed) changes.push_back(std::move(text));
  };
  const Layout& a = before.layout;
  const Layout& b = after.layout;
  note(before.mesh != after.mesh,
       fmt::format("mesh {} -> {}", before.mesh.str(), after.mesh.str()));
  note(before.structure.cell != after.structure.cell, "cell enlarged");
  note(a.wider_band_groups != b.wider_band_groups, "NCORE doubled");
  note(a.fewer_pools != b.fewer_pools, "KPAR halved");
  note(a.no_band_groups != b.no_band_groups, "NCORE and NPAR unset");
  return changes;
}

std::optional<Repair> climb(const Rule& rule, const Deck& deck, const Diagnosis& diagnosis,
                            const Repairs& repairs) {
  if (std::ranges::count(deck.history, rule.symptom) >= rule.cap) return std::nullopt;
  for (const Rung& rung : rule.ladder) {
    Repair next{deck};
    if (!rung(next.deck, diagnosis)) continue;
    next.amends = changes_method(deck, next.deck, repairs);
    if (next.amends && !deck.amendable) continue;
    std::vector<std::string> changes = describe_changes(deck, next.deck);
    if (rule.from == Rule::From::checkpoint && diagnosis.checkpoint) {
      resume(next.deck, *diagnosis.checkpoint);
      changes.emplace_back("resumed");
    }
    if (changes.empty()) changes.emplace_back("run again");
    next.deck.history.push_back(rule.symptom);
    next.summary = fmt::format("{}: {}", rule.symptom, join(changes, ", "));
    return next;
  }
  return std::nullopt;
}

}  // namespace

Repair repair(const Deck& deck, const Diagnosis& diagnosis, const Repairs& repairs) {
  const auto used = std::ssize(deck.history) - std::ranges::count(deck.history, "time_limit");
  const Rule* first = nullptr;
  for (const std::string& symptom : diagnosis.symptoms) {
    const auto rule = std::ranges::find(repairs.rules, symptom, &Rule::symptom);
    if (rule == repairs.rules.end()) continue;
    if (!first) first = &*rule;
    if (used >= repairs.cap && symptom != "time_limit") continue;
    if (auto next = climb(*rule, deck, diagnosis, repairs)) return std::move(*next);
  }
  const std::string& cause = first ? first->symptom : diagnosis.symptoms.front();
  std::string message = cause;
  if (!diagnosis.detail.empty()) message += fmt::format(" ({})", diagnosis.detail);
  if (!deck.history.empty()) message += " after repairs for " + join(deck.history, ", ");
  throw Failure(cause, "{}; {}", message,
                first && !first->advice.empty() ? first->advice : "no repair is left");
}

void resume(Deck& deck, const Checkpoint& checkpoint) {
  deck.structure = checkpoint.structure;
  if (deck.kind != RunKind::dynamics) return;
  deck.velocities = checkpoint.velocities;
  const double steps = tag_number(deck.tags, "NSW", 1);
  const double done = std::min<double>(checkpoint.steps, steps - 1);
  const double from_K = tag_number(deck.tags, "TEBEG", 0);
  const double now_K = std::lerp(from_K, tag_number(deck.tags, "TEEND", from_K), done / steps);
  deck.tags["TEBEG"] = fmt::format("{:.6g}", now_K);
  deck.tags["NSW"] = fmt::format("{:.0f}", steps - done);
}

namespace rungs {

Rung again() {
  return [](Deck&, const Diagnosis&) { return true; };
}

Rung set(Tags tags) {
  return [tags = std::move(tags)](Deck& deck, const Diagnosis&) {
    bool changed = false;
    for (const auto& [tag, value] : tags) {
      if (same_word(value_of(deck.tags, tag), normal_value(value))) continue;
      deck.tags[tag] = normal_value(value);
      changed = true;
    }
    return changed;
  };
}

Rung replace(std::string tag, std::string fallback, std::vector<std::string> from, std::string to) {
  return [tag = std::move(tag), fallback = std::move(fallback), from = std::move(from),
          to = std::move(to)](Deck& deck, const Diagnosis&) {
    const std::string now = deck.tags.contains(tag) ? deck.tags.at(tag) : fallback;
    if (std::ranges::none_of(from, [&](const std::string& value) { return same_word(now, value); }))
      return false;
    deck.tags[tag] = to;
    return true;
  };
}

Rung scale(std::string tag, double fallback, double factor, double limit) {
  return [tag = std::move(tag), fallback, factor, limit](Deck& deck, const Diagnosis&) {
    const double value = tag_number(deck.tags, tag, fallback) * factor;
    if (factor > 1 ? value > limit * 1.001 : value < limit * 0.999) return false;
    deck.tags[tag] = fmt::format("{:.4g}", value);
    return true;
  };
}

Rung all(std::vector<Rung> parts) {
  return [parts = std::move(parts)](Deck& deck, const Diagnosis& diagnosis) {
    bool changed = false;
    for (const Rung& part : parts) changed = part(deck, diagnosis) || changed;
    return changed;
  };
}

Rung in_relaxation(Rung rung) {
  return [rung = std::move(rung)](Deck& deck, const Diagnosis& diagnosis) {
    return (deck.kind == RunKind::ions || deck.kind == RunKind::cell) && rung(deck, diagnosis);
  };
}

Rung more_bands(std::string tag, double share) {
  return [tag = std::move(tag), share](Deck& deck, const Diagnosis& diagnosis) {
    const auto printed = diagnosis.facts.find("bands");
    const double bands =
        printed == diagnosis.facts.end() ? tag_number(deck.tags, tag, 0) : printed->second;
    if (bands < 1) return false;
    deck.tags[tag] = fmt::format("{:.0f}", bands + std::ceil(bands * share - 1e-9));
    return true;
  };
}

std::vector<Rule> common_rules() {
  using enum Rule::From;
  return {
      {"time_limit", checkpoint, 30, {again()}, "raise the time limit"},
      // Where the job's own clock ended the run, the campaign gives it more time instead.
      {"too_slow",
       start,
       1,
       {again()},
       "the run cannot be continued from where the time ends; raise the time limit or the cores"},
      {"killed", checkpoint, 3, {again()}, "see the run's standard error"},
      {"segfault",
       checkpoint,
       1,
       {again()},
       "the stack was raised to the site's hard limit; check that limit with 'ulimit -Hs', the "
       "memory of a core, and that the modules are those that the program was built with"},
      {"unreadable", start, 1, {again()}, "see the run's output"},
      {"no_output",
       start,
       0,
       {},
       "check the command, the launcher and the modules with 'hteflow doctor'"},
      {"read_error", start, 0, {}, "correct the program's settings in the workflow"},
      {"wrong_cell", start, 0, {}, "the program computed another cell than it was given"},
      {"fatal_error", start, 0, {}, "no repair is known for this error"},
  };
}

}  // namespace rungs
}  // namespace hteflow::codes
