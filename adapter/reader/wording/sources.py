"""The grammar's data files. Their notation is that of data/grammars.py, without a template's outermost brackets.

In lexicon/, the section `rules` has wordings by name. Any other section is a table, with the wordings of each query,
or of each part of one; the key `.` stands for no words at all. measures/ has a section for each thing that is measured.
"""

from configparser import ConfigParser
from importlib import resources

Section = dict[str, str]


class _Parser(ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr  # a key keeps its capitals


def read_sections(folder: str) -> list[tuple[str, Section]]:
    sections = []
    for file in sorted(resources.files(__package__).joinpath(folder).iterdir(), key=lambda file: file.name):
        parser = _Parser(interpolation=None, delimiters="=")
        parser.read_string(file.read_text("utf-8"), file.name)
        sections += [(name, dict(parser[name])) for name in parser.sections()]
    return sections


_LEXICON = read_sections("lexicon")
RULES = {name: rule for title, section in _LEXICON if title == "rules" for name, rule in section.items()}
TABLES = {title: section for title, section in _LEXICON if title != "rules"}
MEASURES = dict(read_sections("measures"))
