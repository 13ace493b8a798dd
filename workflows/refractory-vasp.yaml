# The refractory study with VASP, at settings that give sound stresses: 520 eV, 7000 k-points x
# atoms, and the rest of templates/vasp/. It is a large calculation. See its cost and its first
# decks, which needs neither VASP nor a POTCAR, and then check the cluster:
#
#   hteflow submit workflows/refractory-vasp.yaml --dir campaigns/vasp --dry-run
#   hteflow doctor workflows/refractory-vasp.yaml
study: alloys

elastic:
  engine: vasp

vasp:
  command: [vasp_std]
  # potcars: /path/to/potpaw_PBE.64   # unless VASP_PP_PATH is set
  # potentials: {W: W_pv}             # older sets have no sound W_sv
  incar:
    NCORE: 4
    # ISPIN: 2                        # worth a test on alloys rich in Cr

executor:
  kind: slurm
  # partition: cpu
  # account: my-project
  # modules: [vasp]
  cores: 16
  cores_from_atoms: {64: 64, 125: 128}
  time: 12h

# No job is submitted that could take the total past this. `resume --set` raises it.
budget:
  core_hours: 50000
