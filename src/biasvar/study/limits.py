"""How large a study may be. Each limit is far above real use; docs/study-files.md lists them."""

FILE_BYTES = 500_000
VALUES = 250_000  # in a study, once YAML's aliases are expanded
NESTING = 20
SCENARIOS = 10_000
COMPLEXITIES = 2_000_000  # listed in all models, times the scenarios
PATH = 10_000  # values of one parameter
REPLICATES = 1_000_000
ROWS = 10_000_000
PREDICTORS = 10_000
TEST_POINTS = 1_000_000
CLASSES = 100
CENTRES = 100  # of each class in a mixture
LEVELS = 200  # of a text predictor
