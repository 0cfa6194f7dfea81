"""Building and running users' estimators, so that they disturb nothing else."""
