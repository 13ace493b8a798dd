#!/bin/bash
# hteflow gives sbatch the name, cores, memory and time as arguments, which outrank #SBATCH lines.
set -e
cd {{folder}}
{{modules}}
{{setup}}
exec {{run}}
