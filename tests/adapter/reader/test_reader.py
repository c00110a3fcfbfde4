"""The reader: its grammar, its decoding, its files and its stage. test_reading.py has what the shipped one reads."""

import json
import re
import shutil
import signal

import numpy as np
import pytest
import transformers
from safetensors.torch import load_file

from physicsformer import UserError
from physicsformer.adapter import saving
from physicsformer.adapter.language.loading import LanguageConfig
from physicsformer.adapter.reader.config import ReaderConfig
from physicsformer.adapter.reader.saving import has_reader, load_reader, read_reader
from physicsformer.adapter.reader.spelling import CORE, Speller
from physicsformer.adapter.reader.training import train_reader
from physicsformer.adapter.reader.wording.examples import write_example
from physicsformer.adapter.reader.wording.sources import MEASURES, RULES, TABLES
from physicsformer.adapter.reader.wording.unseen import FAMILIES, TOPIC_WORDS
from physicsformer.query.language.parser import KEYWORDS, parse
from physicsformer.query.names.vocabulary import split
from physicsformer.training import trainer
from physicsformer.training.schedule import Schedule
from physicsformer.training.trainer import Trainer
from tests.support.mock_device import only_gpu

BRIEF = ReaderConfig(training=Schedule(steps=4, batch=4, rate=1e-2, warmup=1), layers=2)
PHRASES = {"A": "cue ball", "B": "red ball", "C": "guard", "X": "goal"}
TEXTS = ["did A hit B", "did B hit A", "would A go into X without C", "how many collisions in 1.5 s", "", "[ ] ? <end>"]
QUESTIONS = [(text, PHRASES) for text in TEXTS]


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    return [example for _ in range(6000) if (example := write_example(rng)).query]  # two questions have no query


@pytest.fixture(scope="module")
def trained(tiny_lm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    train_reader(LanguageConfig(name=str(tiny_lm)), BRIEF, Trainer(folder, 0), folder)
    return folder


def test_every_example_is_a_query_that_can_be_written_from_its_question(examples):
    for question, query in examples:
        words = query.split()
        assert set(words) <= {*KEYWORDS, *split(question)}, (question, query)
        parse(query.lower())  # so that "white B" and "B hat" are phrases, as they are to the reader


def test_the_grammar_teaches_the_whole_language_and_seldom_repeats_itself(examples):
    rng, untaught = np.random.default_rng(1), set(KEYWORDS).difference(*(each.query.split() for each in examples))
    assert len(untaught) <= 3
    assert all(any(word in write_example(rng).query.split() for _ in range(20_000)) for word in untaught)
    assert len({example.question for example in examples}) > 0.9 * len(examples)


def test_no_question_has_two_meanings(examples):
    meanings = {}
    for question, query in examples:
        query = query.replace("A hit any", "any hit any")  # "the collision" of an object is also the scene's
        assert meanings.setdefault(question, query) == query, question


def test_the_unseen_families_are_not_in_the_grammar(examples):
    marks = r"\bwas it [A-F] that|insists|swears|maintains|rumour|verdict|ruling|thumbs|blank|goodbye|deadline|cutoff"
    rules = [rule for section in (RULES, *TABLES.values(), *MEASURES.values()) for rule in section.values()]
    text = " ".join([*rules, *(example.question for example in examples)])
    assert not re.search(marks, text)
    assert TOPIC_WORDS.isdisjoint(re.findall("[a-z]+", text))
    rng = np.random.default_rng(0)
    assert all(parse(write_example(rng, {family: 1}).query.lower()) for family in FAMILIES)


def test_a_slip_is_mended_and_an_ending_is_none():
    mended = map(Speller(CORE.split()).mended, ["woud", "witout", "nevr", "collides", "zorp"])
    assert " ".join(mended) == "would without never collides zorp"


def test_an_untrained_reader_writes_only_queries_and_is_sure_of_none(trained):
    for reading in load_reader(trained).read(QUESTIONS):
        assert parse(str(reading.query)) == reading.query
        assert 0 <= reading.probability < 0.5
        assert not reading.sure


def test_a_batch_reads_as_single_questions_do_and_the_cache_keeps_no_names(trained):
    reader = load_reader(trained)
    together, alone = reader.read(QUESTIONS), [load_reader(trained).read([each])[0] for each in QUESTIONS]
    assert [each.query for each in together] == [each.query for each in alone]
    assert [each.probability for each in together] == pytest.approx([each.probability for each in alone], rel=1e-3)
    reader.writer.network = None
    assert reader.read(QUESTIONS) == together


def test_a_question_past_the_limit_is_refused_unread(trained):
    [reading] = load_reader(trained).read([("did A hit B and " * 5000, PHRASES)])
    assert (str(reading.query), reading.probability, reading.sure) == ("refuse", 0, False)


def test_it_reads_on_another_device(trained):
    expected = load_reader(trained).read(QUESTIONS[:1])
    with only_gpu():
        assert load_reader(trained, device=None).read(QUESTIONS[:1])[0].query == expected[0].query


@pytest.mark.parametrize("family", ["Llama", "Mamba", "Rwkv", "Bloom"])
def test_other_families_learn_and_read(family, tiny_lm, tmp_path):
    shutil.copytree(tiny_lm, tmp_path / "lm", ignore=shutil.ignore_patterns("*.safetensors", "config.json"))
    heads = {"Llama": {"num_attention_heads": 2, "intermediate_size": 32}, "Bloom": {"n_head": 2}}.get(family, {})
    shape = getattr(transformers, f"{family}Config")(vocab_size=600, hidden_size=32, num_hidden_layers=3, **heads)
    transformers.AutoModelForCausalLM.from_config(shape).save_pretrained(tmp_path / "lm")
    train_reader(LanguageConfig(name=str(tmp_path / "lm")), BRIEF, Trainer(tmp_path, 0), tmp_path, "bf16")
    assert any(weight.any() for name, weight in read_reader(tmp_path).tensors.items() if "lora_B" in name)
    assert len(load_reader(tmp_path).read(QUESTIONS[:2])) == 2


def test_damaged_or_missing_files_are_refused(trained, tmp_path):
    with pytest.raises(UserError, match="has no reader"):
        load_reader(tmp_path)
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    weights = tmp_path / "reader.safetensors"
    weights.write_bytes(weights.read_bytes()[:-2] + b"\x00\x3c")
    with pytest.raises(UserError, match="SHA-256"):
        load_reader(tmp_path)


def test_an_interrupted_training_ends_as_an_unbroken_one(trained, tiny_lm, tmp_path, monkeypatch):
    step = trainer.Optimization.step

    def interrupted(self, number):
        if number == 1:
            signal.raise_signal(signal.SIGINT)
        return step(self, number)

    arguments = LanguageConfig(name=str(tiny_lm)), BRIEF, Trainer(tmp_path, 0), tmp_path
    monkeypatch.setattr(trainer.Optimization, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_reader(*arguments)
    assert not has_reader(tmp_path)
    train_reader(*arguments)
    assert read_reader(tmp_path).record.sha256 == read_reader(trained).record.sha256


@pytest.mark.verify
def test_align_from_a_model_tunes_it_to_labels_and_keeps_its_reader(cli, refusal, tiny_saved, trained, tracks_folder):
    for name in ("reader.json", "reader.safetensors"):
        shutil.copy(trained / name, tiny_saved)
    assert "give a DATA folder" in refusal("align", "--preset", "smoke", "--from", tiny_saved, "--run", "empty")
    cli("align", tracks_folder, "--preset", "smoke", "--from", tiny_saved, "--run", "tuned")
    tuned = tiny_saved.parent / "tuned" / "model"
    before, after = (load_file(folder / "model.safetensors") for folder in (tiny_saved, tuned))
    changed = {name.partition(".")[0] for name in before if not before[name].equal(after[name])}
    assert changed == {"projector"}
    assert saving.read_record(tuned).labelled_scenes == tuple(range(5))
    assert read_reader(tuned).record == read_reader(trained).record
    assert len(saving.load_model(tuned).merged) == 2

    cli("align", "--preset", "smoke", "--from", tuned, "--run", "further", "--set", "reader.training.steps=2")
    record = json.loads((tiny_saved.parent / "further" / "model" / "reader.json").read_text())
    assert [each["schedule"]["steps"] for each in record["trainings"]] == [4, 2]
