"""A result as one self-contained HTML page, and as a notebook's view."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from xytopo import plot
from xytopo.core.estimate import Estimate
from xytopo.core.files import PathLike, replacing
from xytopo.core.text import printable
from xytopo.measures.catalogue import catalogue
from xytopo.plot import style
from xytopo.plot.averages import sides
from xytopo.plot.captions import caption
from xytopo.report import audit, selection, wording
from xytopo.report.densities import density_figures
from xytopo.report.drawing import Picture, new_axes, picture, report_style
from xytopo.report.figures import Figures
from xytopo.report.frame import Frame, charges_in_words, turned
from xytopo.validation.auditing.results import Audit
from xytopo.validation.results import Analysis, Comparison
from xytopo.version import __version__


def write_html(
    result: Comparison | Analysis | Audit, path: PathLike, conditions: Sequence[str] | None = None
) -> None:
    """Write the report. ``conditions`` names those that get their own figures."""
    if isinstance(result, Audit):
        listed = audit.listed(result, conditions)
        page = render("audit", result=result, listed=listed, thermometers=_thermometers)
    else:
        detailed, frame = selection.detailed(result, conditions), None
        if isinstance(result, Analysis) and result.source.n == 1:
            frame = Frame(result.conditions[0].summary.examples, result.settings["plaquette"])
        name = "comparison" if isinstance(result, Comparison) else "analysis"
        page = render(name, result=result, detailed=detailed, frame=frame)
    with replacing(path) as stream:
        stream.write(page.encode())


def notebook_html(result: Comparison | Analysis | Audit) -> str:
    """The top of the report, in the notebook's own colours and without a style sheet."""
    return render("audit_notebook" if isinstance(result, Audit) else "notebook", result=result)


def _thermometers(result: Audit) -> Picture:
    return picture(plot.thermometers(result, ax=new_axes(380, 260, (62, 40, 12, 12))))


def _with_error(estimate: Estimate) -> str:
    """A narrow table may break the line before the ±, but not after it."""
    return wording.with_error(estimate.value, estimate.error).replace("± ", "±\N{NO-BREAK SPACE}")


def render(template: str, **values: Any) -> str:
    """Fill in a template, by its name without the suffix."""
    page = _environment().get_template(f"{template}.html")
    with report_style():
        return page.render({"draw": Figures()} | values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("xytopo.report"),
        autoescape=True,
        optimized=False,  # compiling would take longer than it saves
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters |= {
        "number": wording.number,
        "percent_of": wording.percent_of,
        "with_error": _with_error,
        "caption": caption,
        "charges": charges_in_words,
        "density_figures": density_figures,
        "sides": sides,
        "turned": turned,
    }
    environment.globals |= {
        "choose": selection,
        "colours": style,
        "fit": audit.fit_rows,
        "meanings": {name: each.meaning for name, each in catalogue().items() if each.meaning},
        "version": __version__,
        "with_error": wording.with_error,
    }
    environment.tests["comparison"] = lambda result: isinstance(result, Comparison)
    environment.tests["labelled"] = lambda label: {label.temperature, label.distance} != {None}
    return environment
