"""Reading a report as a browser would, and small ensembles to report on."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

import xytopo as xt

QUICK = {"thresholds": 12, "diameter_samples": 0, "workers": 1}


def noise(width, seed, n=40, size=6, **options):
    return xt.as_spins(width * np.random.default_rng(seed).normal(size=(n, size, size)), **options)


class Page(HTMLParser):
    """The visible text, the tags with their attributes, and the pictures as parsed SVG."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pictures, self._words = [], {}, []
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append((tag, attributes))
        self._words.append(" " * (tag in ("td", "th", "br")))
        if tag == "img":
            svg = base64.b64decode(attributes["src"].removeprefix("data:image/svg+xml;base64,"))
            self.pictures.setdefault(attributes["alt"], []).append(ElementTree.fromstring(svg))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    def labels(self, alt):
        """The texts in the first picture of this name."""
        return [text.text for text in self.pictures[alt][0].findall(".//{*}text")]


def report(result, folder, **options):
    result.to_html(folder / "report.html", **options)
    return Page((folder / "report.html").read_text(encoding="utf-8"))
