"""Reads the words of a report, as a reader without JavaScript sees them."""

import re
from html.parser import HTMLParser

VOID = {"meta", "input"}


class Node:
    def __init__(self, tag="", attributes=()):
        self.tag = tag
        self.attributes = dict(attributes)
        self.children = []

    def all(self, tag):
        for child in self.children:
            if isinstance(child, Node):
                if child.tag == tag:
                    yield child
                else:
                    yield from child.all(tag)

    def raw_text(self):
        return "".join(child if isinstance(child, str) else child.raw_text() for child in self.children)

    def text(self):
        return " ".join(self.raw_text().split())


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node()]

    def handle_starttag(self, tag, attrs):
        node = Node(tag, attrs)
        self.open[-1].children.append(node)
        if tag not in VOID:
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def sections(path):
    """For the id of each section, the cells of each row in it."""
    parser = Parser()
    parser.feed(path.read_text())
    rows = lambda section: [cells for row in section.all("tr") if (cells := list(row.all("td")))]  # noqa: E731
    return {section.attributes["id"]: rows(section) for section in parser.open[0].all("section")}


def items(phrase):
    """The items of `a, b and c`."""
    return re.split(r", | and ", phrase)
