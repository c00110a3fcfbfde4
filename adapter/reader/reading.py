"""The reader: from a question's words to its query, and to what the query leaves out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from physicsformer.adapter.reader import accounting
from physicsformer.adapter.reader.decoding import Line, write
from physicsformer.adapter.reader.network import QueryWriter
from physicsformer.query.language.cursor import QueryError
from physicsformer.query.language.syntax import Query
from physicsformer.query.names.masks import Masked, mask, unmasked
from physicsformer.query.names.matcher import Names

BATCH = 64
MOST_CHARACTERS, MOST_TOKENS = 800, 200  # of a question
CACHED = 50_000


@dataclass(frozen=True)
class Reading:
    query: Query
    probability: float
    sure: bool  # if not, the question is to be refused, and `query` offered as the best reading
    unread: str = ""  # words of the question that the query does not hold
    questions: tuple[str, ...] = ()  # where the line has several; each is then to be read alone


class Reader:
    def __init__(self, writer: QueryWriter, sure: float) -> None:
        self.writer, self.sure = writer, sure
        self._lines: dict[str, Line] = {}

    def mask(self, question: str, names: Names) -> Masked:
        """A reader without tags was trained with a letter for every place."""
        return mask(question, names, plain_surfaces=self.writer.head.tags is not None)

    def read(self, questions: Sequence[tuple[str, Mapping[str, str]]]) -> list[Reading]:
        """Each question comes as its masked text, and the phrases that the letters in it stand for."""
        known = self._lines if len(self._lines) < CACHED else {}
        texts = dict.fromkeys(text for text, _ in questions if text not in known)
        new = {text: Line(self.writer.question(text[:MOST_CHARACTERS])) for text in texts}
        by_length = defaultdict(list)
        for text, line in new.items():
            if len(text) <= MOST_CHARACTERS and len(line.question.ids) <= MOST_TOKENS and line.asked:
                by_length[len(line.question.ids)].append(line)
        for lines in by_length.values():
            for start in range(0, len(lines), BATCH):
                write(self.writer, lines[start : start + BATCH])
        self._lines = known = known | new
        return [self._reading(known[text], phrases) for text, phrases in questions]

    def _reading(self, line: Line, phrases: Mapping[str, str]) -> Reading:
        try:
            query = line.query(phrases)
        except QueryError:  # the question is too long, or the query never ended
            return Reading(Query("refuse"), 0.0, False)
        probability = min(line.probability, 1.0) if line.done else 0.0
        unread = unmasked(accounting.unread(line, self.writer.keywords, self.writer.speller), phrases)
        questions = tuple(unmasked(words, phrases) for words in accounting.questions_in(line))
        return Reading(query, probability, probability >= self.sure and not unread and not questions, unread, questions)
