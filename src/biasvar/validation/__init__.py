"""Error estimators and selection, written once on top of any path."""

from biasvar.validation.base import ErrorEstimator
from biasvar.validation.bootstrap import Bootstrap
from biasvar.validation.cross_validation import KFold, LeaveOneOut, MonteCarlo
from biasvar.validation.fresh_rows import ValidationSet
from biasvar.validation.out_of_bag import OutOfBag
from biasvar.validation.penalties import Bic, Cp, Gcv

__all__ = ["ESTIMATORS", "ErrorEstimator", "KFold", "LeaveOneOut"]

# The keys under `cv`. A study is tuned by the first of these that it runs.
ESTIMATORS: tuple[type[ErrorEstimator], ...] = (
    KFold,
    LeaveOneOut,
    MonteCarlo,
    Gcv,
    ValidationSet,
    Bootstrap,
    OutOfBag,
    Cp,
    Bic,
)
