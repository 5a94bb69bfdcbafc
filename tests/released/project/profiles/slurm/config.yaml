# snakemake --workflow-profile profiles/slurm    (needs the `slurm` extra; see docs/cluster.md)
executor: slurm
jobs: 50
cores: 8 # the most that one Slurm job asks for
local-cores: 1
scheduler: greedy
rerun-incomplete: true
latency-wait: 30
# If your cluster needs them:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
