"""The metrics that a study asks for by name. Each is a `Measurement`, and a line here."""

from biasvar.metrics.base import Measurement
from biasvar.metrics.named.covariance import DfCovariance
from biasvar.metrics.named.relative import Pve, RelativeTestError
from biasvar.metrics.named.sources import VarianceSources
from biasvar.metrics.named.support import FScore, Nonzeros

METRICS: dict[str, type[Measurement]] = {
    kind.name: kind
    for kind in (RelativeTestError, Pve, Nonzeros, FScore, DfCovariance, VarianceSources)
}
