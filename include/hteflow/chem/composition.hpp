#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hteflow::chem {

/// The atomic number of a symbol such as "Mo"; 0 if there is no such element.
int atomic_number(std::string_view symbol);
/// Empty if there is no such element.
std::string_view symbol_of(int atomic_number);

/// The symbol in its proper case for "MO" or "mo"; InputError if there is no such element.
std::string element_symbol(std::string_view any_case);

/// Elements in whole-number ratios: alphabetical and in lowest terms.
class Composition {
 public:
  struct Part {
    std::string element;
    std::int64_t amount = 0;

    bool operator==(const Part&) const = default;
  };

  /// Repeated elements are added up and zero amounts dropped. InputError if nothing is left.
  explicit Composition(std::vector<Part> parts);

  /// Reads "Cr2NbTi", "Mo0.25Nb0.75", "Hf0.5 Mo1" or "Al20(CoCr)80", in any element order. A
  /// bracket's number is shared among its elements. Throws InputError naming the fault.
  static Composition parse(std::string_view formula);
  /// The composition of a cell, from the symbol of each atom.
  static Composition of_atoms(const std::vector<std::string>& symbols);

  const std::vector<Part>& parts() const { return parts_; }
  std::size_t size() const { return parts_.size(); }
  /// The atoms in one formula unit.
  std::int64_t total() const { return total_; }
  std::vector<std::string> elements() const;
  /// Atomic fractions, in the order of `parts`.
  std::vector<double> fractions() const;
  /// 0 for an element that is absent.
  double fraction(std::string_view element) const;

  /// As in "Cr2NbTi".
  std::string formula() const;
  /// The ratios from large to small, as in "A2BC".
  std::string prototype() const;

  bool operator==(const Composition&) const = default;

 private:
  std::vector<Part> parts_;
  std::int64_t total_ = 0;
};

}  // namespace hteflow::chem
