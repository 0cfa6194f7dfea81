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

slurm-pass-command-as-script: true # no shell reads the paths on the way

# The plugin asks sacct how jobs ended, which never answers on a cluster that keeps no accounts.
__use_yte__: true
__definitions__:
  - import re, subprocess
  - no_accounts = re.search(r"AccountingStorageType\s*=\s*(\S*/none|\(null\))", subprocess.getoutput("scontrol show config"))
?if no_accounts:
  slurm-status-command: squeue
