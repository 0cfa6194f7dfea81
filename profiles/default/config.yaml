# Snakemake applies this profile by itself, on top of any other.
scheduler: greedy # three times quicker than the default, and every job takes one core
keep-going: true # one study's failure does not stop the others
nolock: true # the results folder has a lock of its own, which ends with its process
rerun-incomplete: true
