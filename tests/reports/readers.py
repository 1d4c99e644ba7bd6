"""Runs report and export, and reads what they write as other programs would."""

import csv
import json
from html.parser import HTMLParser

from markdown_it import MarkdownIt


def output(repo, command, name, *args):
    file = repo.home / name
    repo.agent(command, "-o", file, *args)
    return file


def text(repo, command, name, *args):
    return output(repo, command, name, *args).read_bytes().decode()


def records(repo, *args):
    return [json.loads(line) for line in text(repo, "export", "out.jsonl", *args).splitlines()]


def csv_rows(repo, *args):
    with output(repo, "export", "out.csv", *args).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    """A page's tags, its text, its tables' rows, and each shown line's kind and code."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.rows, self.lines = [], []
        self._start = self._kind = None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        classes = dict(attributes).get("class", "").split()
        if classes[:1] == ["run"]:
            self._kind = classes[1]
        if tag == "tr":
            self.rows.append([])
        if tag in ("th", "td") or (tag == "code" and self._kind):
            self._start = len(self.text)
        if tag == "small":
            self.text += " "

    def handle_endtag(self, tag):
        if tag in ("th", "td"):
            self.rows[-1].append(self.text[self._start :])
        if tag == "code" and self._kind:
            self.lines += ((self._kind, line) for line in self.text[self._start :].split("\n")[:-1])
            self._kind = None

    def handle_data(self, data):
        self.text += data

    def row(self, name):
        return next(row[1:] for row in self.rows if row[0] == name)


def page(repo, *args):
    return Page(text(repo, "report", "out.html", *args))


def summary(repo, *args):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Page(markdown.render(text(repo, "report", "out.md", *args)))
