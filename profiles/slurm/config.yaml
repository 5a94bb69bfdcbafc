# snakemake --workflow-profile profiles/slurm    (needs the `slurm` extra; see docs/cluster.md)
executor: slurm
jobs: 50
cores: 8 # the most that one Slurm job asks for
local-cores: 1
scheduler: greedy
rerun-incomplete: true
latency-wait: 30
default-resources:
  # Minutes for each step. Add slurm_account and slurm_partition if your cluster needs them.
  runtime: "2 + input.size_mb // 20"
