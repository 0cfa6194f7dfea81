# snakemake --profile profiles/slurm        (see docs/clusters.md)
executor: slurm
jobs: 200 # at once; the work is cut to fill them
local-cores: 1
retries: 2 # each with twice the memory and time, keeping the shards that are done
latency-wait: 60 # seconds for a file to show on a shared file system

# Most clusters want an account and a partition:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# Short fits are already bundled by the plan. These join the other short jobs: a study's summary
# with its drawing, and the datasets of up to twenty studies.
groups:
  generate: datasets
  summarise: finish
  draw: finish
group-components:
  datasets: 20
cores: 1 # of a group, whose members then run one after another

slurm-status-command: squeue # works with or without accounting
slurm-init-seconds-before-status-checks: 10
slurm-pass-command-as-script: true # no shell reads the paths on the way
