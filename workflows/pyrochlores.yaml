# Ordered, disordered and amorphous A2B2O7, after Pilania et al., Chem. Mater. 29, 2574 (2017).
#
#   hteflow download nequix
#   hteflow submit workflows/pyrochlores.yaml --dir pyrochlores --wait
#
# `hteflow init pyrochlores` writes every key; docs/pyrochlores.md explains them.
study: pyrochlores

pyrochlores:
  engine: nequix   # or vasp
  A: [Y, La, Ce, Pr, Nd, Pm, Sm, Eu, Gd, Tb, Dy, Ho, Er, Tm, Yb, Lu]
  B: [Ti, Zr, Hf, Sn]
  # A melt costs far more than the rest. With `all`, every compound gets all five features.
  amorphous: [Gd2Ti2O7, Gd2Zr2O7, Gd2Hf2O7, Gd2Sn2O7]
  # Measured values, such as Table S1 of doi:10.1021/acs.chemmater.6b04666:
  # tc_table: tc.csv
