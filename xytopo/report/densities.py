"""The figures that a sampler's densities give, as a reader sees them."""

from xytopo.physics.densities import Densities
from xytopo.report.wording import number, with_error


def density_figures(found: Densities) -> dict[str, str]:
    """By their names. The forward measures come last, if there are any."""
    figures = {
        "effective share": number(found.ess),
        "Pareto k": number(found.pareto_k, ".2f"),
        "ln Z": with_error(found.log_z.value, found.log_z.error),
    }
    if found.forward_kl and found.coverage:
        figures["forward share"] = number(found.forward_ess)
        figures["forward KL"] = with_error(found.forward_kl.value, found.forward_kl.error)
        figures["coverage"] = with_error(found.coverage.value, found.coverage.error)
    return figures
