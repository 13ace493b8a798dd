// Takes the place of Thermo-Calc's Console Mode in tests. It runs a macro, from standard input or
// echoed from a file, on the built-in solver, and prints as the real program's logs do.
//
// Faults are chosen by environment variables:
//   TC_FAIL_EVERY=N      every Nth equilibrium fails and leaves the previous values in place
//   TC_FAIL_FROM, _TO    so does each one in this range of temperature
//   TC_HANG_AT=K         hangs at that temperature
//   TC_HANG_AFTER_EXIT   never ends
//   TC_NO_LICENCE        stops on entering POLY
//   TC_NO_SITES          SHOW_VALUE Y is an error
//   TC_SEAT_LOG=FILE     gets a + when a run starts and a - when it ends

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <map>
#include <thread>

#include "hteflow/base/error.hpp"
#include "hteflow/base/files.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/calphad/equilibrium.hpp"

namespace hteflow {
namespace {

std::optional<double> fault(const char* name) {
  const char* const value = std::getenv(name);
  return value ? parse_number(value) : std::nullopt;
}

void hang() {
  std::cout.flush();
  std::this_thread::sleep_for(std::chrono::minutes(2));
}

void log_seat(std::string_view mark) {
  const char* const file = std::getenv("TC_SEAT_LOG");
  if (!file) return;
  append_file(file, mark);
  if (mark == "+") std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

class Console {
 public:
  using Words = std::vector<std::string_view>;

  /// False when the program ends.
  bool run(const Words& words) {
    const std::string_view command = words[0];
    if (command == "GOTO_MODULE") return enter(words.at(1));
    if (command == "SWITCH_DATABASE") {
      switch_database(words);
    } else if (command == "DEFINE_ELEMENTS") {
      std::ranges::transform(words.begin() + 1, words.end(), std::back_inserter(elements_),
                             chem::element_symbol);
    } else if (command == "REINITIATE_MODULE") {
      conditions_.clear();
    } else if (command == "SET_CONDITION") {
      for (const std::string_view word : std::span(words).subspan(1)) {
        conditions_[std::string(split(word, '=').at(0))] =
            parse_number(split(word, '=').at(1)).value();
      }
    } else if (command == "COMPUTE_EQUILIBRIUM") {
      compute();
    } else if (command == "SHOW_VALUE") {
      for (const std::string_view word : std::span(words).subspan(1)) show(std::string(word));
    } else if (command == "EXIT") {
      std::cout << " CPU time                      1  seconds\r\n";
      if (fault("TC_HANG_AFTER_EXIT")) hang();
      return false;
    } else if (command != "SET_ECHO" && command != "GET_DATA") {
      std::cout << " *** ERROR  1000 IN MONITOR: NO SUCH COMMAND\r\n";
    }
    return true;
  }

  const std::string& prompt() const { return prompt_; }

 private:
  using Values = std::vector<std::pair<std::string, double>>;

  bool enter(std::string_view module) {
    if (module == "DATABASE_RETRIEVAL") {
      std::cout << " THERMODYNAMIC DATABASE module\r\n Current database: Steels/Fe-Alloys  v4.1\r\n"
                   " *** WARNING: This database cannot be used with GES6\r\n";
      prompt_ = "TDB_TCFE4:";
      return true;
    }
    std::cout << (fault("TC_NO_LICENCE") ? " No licence is available\r\n"
                                         : "\r\n POLY version  3.32\r\n");
    prompt_ = "POLY:";
    return !fault("TC_NO_LICENCE");
  }

  void switch_database(const Words& words) {
    own_ = words.at(1) == "USER";
    if (own_) {
      database_ = calphad::Database(read_file(std::string(words.at(2))), "model.tdb");
      std::cout << " Current database: User defined Database\r\n *** ERROR  1000 IN TDBGRT: NO "
                   "REFERENCE FILE\r\n";
    } else if (words[1].starts_with("TCHEA")) {
      std::cout << " Current database: Stand-in for " << words[1] << "\r\n";
    } else {
      std::cout << " *** ERROR  1000 IN TDBSWI: NO SUCH DATABASE\r\n";
    }
  }

  void compute() {
    constexpr double kParts = 1e10;
    std::vector<chem::Composition::Part> parts;
    auto rest = static_cast<std::int64_t>(kParts);
    for (const std::string& element : elements_) {
      const auto given = conditions_.find("X(" + to_upper(element) + ")");
      parts.push_back(
          {element, given == conditions_.end() ? rest : std::llround(given->second * kParts)});
      rest -= parts.back().amount;
    }
    if (conditions_.size() != elements_.size() + 2) {
      std::cout << " *** ERROR  2003 IN QMJBSV1: Degrees of freedom not zero\r\n";
      return;
    }
    const double T_K = conditions_.at("T");
    std::cout << " Normal POLY minimization, not global\r\n";
    if (T_K == fault("TC_HANG_AT")) hang();
    const bool in_range = T_K >= fault("TC_FAIL_FROM").value_or(1e9) && T_K <= fault("TC_FAIL_TO");
    if (++count_ % static_cast<int>(fault("TC_FAIL_EVERY").value_or(1e9)) == 0 || in_range) {
      std::cout << " *** ERROR  1611 IN QTHISS: TOO MANY ITERATIONS\r\n Give the command INFO "
                   "TROUBLE for help\r\n";
      return;
    }
    const chem::Composition alloy(parts);
    if (alloy != alloy_) solver_.emplace(database_, alloy);
    alloy_ = alloy;
    remember(solver_->at(T_K));
    std::cout << "    20 ITS,  CPU TIME USED   0 SECONDS\r\n";
  }

  void remember(const calphad::Equilibrium& found) {
    shown_.clear();
    for (const std::string& element : elements_) {
      const std::string name = "X(" + to_upper(element) + ")";
      shown_[name] = {{name, alloy_->fraction(element)}};
    }
    std::map<std::string, int> sets;
    for (const auto& phase : found.phases) {
      // TCHEA has one phase for A2 and B2, with two sublattices for the metals.
      const bool doubled = !own_ && phase.model == "BCC_A2";
      const std::string model = doubled ? "BCC_B2" : phase.model;
      const int number = ++sets[model];
      const std::string name = number > 1 || doubled ? fmt::format("{}#{}", model, number) : model;
      shown_["NP($)"].emplace_back("NP(" + name + ")", phase.fraction);
      for (std::size_t e = 0; e < elements_.size(); ++e) {
        shown_["X($,*)"].emplace_back(fmt::format("X({},{})", name, to_upper(elements_[e])),
                                      phase.composition[e]);
      }
      for (const auto& site : phase.sites) {
        if (doubled && site.sublattice == 0) remember_site(name, site, 1);
        remember_site(name, site, site.sublattice + (doubled ? 2 : 1));
      }
    }
    if (!sets.contains("HCP_A3")) shown_["NP($)"].emplace_back("NP(HCP_A3)", 0);
  }

  void remember_site(const std::string& phase, const calphad::SiteFraction& site,
                     std::size_t sublattice) {
    const std::string suffix = sublattice > 1 ? fmt::format("#{}", sublattice) : "";
    shown_["Y($,*)"].emplace_back(fmt::format("Y({},{}{})", phase, site.species, suffix),
                                  site.fraction);
  }

  /// Lines wrap wherever they pass 78 columns, even between = and the number.
  void show(const std::string& what) {
    if (what.starts_with("Y") && fault("TC_NO_SITES")) {
      std::cout << " *** ERROR  1637 IN QSHOW: NO SUCH STATE VARIABLE\r\n";
      return;
    }
    const Values values =
        what == "T" || what == "P" ? Values{{what, conditions_[what]}} : shown_[what];
    std::string line;
    const auto put = [&](const std::string& piece) {
      if (line.size() + piece.size() > 78) std::cout << std::exchange(line, "   ") << "\r\n";
      line += piece;
    };
    for (const auto& value : values) {
      put(" " + value.first + "=");
      put(fmt::format("{:.8G}{}", value.second, &value == &values.back() ? "" : ","));
    }
    if (!values.empty()) std::cout << line << "\r\n";
  }

  std::string prompt_ = "SYS:";
  calphad::Database database_ = calphad::Database::builtin();
  bool own_ = false;
  std::vector<std::string> elements_;
  std::map<std::string, double> conditions_;
  std::optional<chem::Composition> alloy_;
  std::optional<calphad::Solver> solver_;
  std::map<std::string, Values> shown_;
  int count_ = 0;
};

void run_macro(const std::string& macro, bool echo) {
  log_seat("+");
  Console console;
  for (const std::string_view line : split_lines(macro)) {
    std::cout << console.prompt();
    if (echo) std::cout << " " << line << "\r\n";
    const auto words = split_words(line);
    if (!words.empty() && !words[0].starts_with("@@") && !console.run(words)) break;
  }
  log_seat("-");
}

}  // namespace
}  // namespace hteflow

int main(int argc, char** argv) {
  try {
    const bool from_file = argc > 1;
    hteflow::run_macro(from_file ? hteflow::read_file(argv[1])
                                 : std::string(std::istreambuf_iterator<char>(std::cin), {}),
                       from_file);
    return 0;
  } catch (const std::exception& error) {
    std::cout << " *** ERROR  9999 IN STANDIN: " << error.what() << "\r\n";
    return 1;
  }
}
