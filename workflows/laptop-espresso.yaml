# Real DFT with no licence and no cluster: Mo and W through Quantum ESPRESSO, in a few minutes.
#
#   scripts/install-espresso
#   hteflow submit workflows/laptop-espresso.yaml --dir campaigns/espresso --wait
#
# A binary such as MoW gets two atoms here. That is an ordered cell, not a random alloy, and takes
# minutes with kpoint_density: 1000. Cells of 8 atoms take hours.
study: alloys

candidates:
  formulas: [Mo, W]

sqs:
  atoms: 2
  atoms_by_prototype: {A: 1}

elastic:
  engine: espresso

espresso:
  kpoint_density: 4096   # 16x16x16 for one atom; the constants of Mo are then within 7 %
