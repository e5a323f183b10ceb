"""The models of model_info/, and the examples of their docs."""

import json
import re

import numpy as np
import pytest
from harness import ROOT, call, write
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import npbench
from npbench.frames import records
from npbench.models import lookup, manifest_reader
from npbench.models.hooks import Failure, Hooks
from npbench.models.pipeline import Samples
from npbench.spans.recorder import Recorder
from npbench.suites.catalog import Catalog

BLOCK = re.compile(r"^(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def squad(folder, passage, *asked):
    questions = [
        {"question": question, "answers": [{"text": text} for text in right]} for question, *right in asked
    ]
    write(
        folder / "dev-v1.1.json",
        json.dumps({"data": [{"paragraphs": [{"context": passage, "qas": questions}]}]}),
    )


def images(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (300, 200), 255).save(folder / name)


def resnet_samples():
    catalog = Catalog()
    model = lookup.with_dataset(lookup.find_models(catalog, ["resnet50"])[0][0], catalog, None, None)
    return Samples(model.manifest, model.path.parent, 0, Recorder())


def test_digits_is_built_here_and_its_backends_agree(home):
    onnx, torch = records(npbench.infer("digits", scenario="Offline", accuracy=True, threads=1))
    assert (onnx["metrics"]["checked_against"], torch["metrics"]["checked_against"]) == (
        ["pytorch"],
        ["onnxruntime"],
    )
    assert onnx["metrics"]["accuracy"] == torch["metrics"]["accuracy"]
    assert onnx["metrics"]["accuracy"]["top1"] > 95 and onnx["metrics"]["samples"] == 360


def test_squad_finds_an_answer_in_a_later_window(home, monkeypatch):
    words = [f"w{number}" for number in range(700)]
    squad(home, " ".join(words), ("w1", "w600 w601", "other"), ("w2", "The w3, w4!"))
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[CLS]", "[SEP]", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[PAD]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 1), ("[SEP]", 2)]
    )
    tokenizer.save("tokenizer.json")
    monkeypatch.setenv("DATA_DIR", str(home))
    sources = manifest_reader.hooks(manifest_reader.read(ROOT / "model_info" / "datasets" / "squad.yml"))
    hooks = Hooks(sources, {"tokenizer_file": lambda: "tokenizer.json"})
    assert hooks.function("init")(4) == 3  # The second question's windows do not all fit.
    assert hooks.function("init")(0) == 6

    def logits(window, word):
        found = 1.0 * (np.array(window.encoding.ids) == vocabulary[word])
        found[:3] = 9  # The question is no answer.
        return found

    spans = [("w600", "w601"), ("w3", "w5")]
    answers = [[logits(one, word) for word in spans[one.question]] for one in hooks.namespace["windows"]]
    assert hooks.function("score")(answers) == {"f1": pytest.approx(90), "exact_match": 50}


def test_imagenet_is_labelled_only_where_the_folder_tells(home, monkeypatch):
    monkeypatch.setenv("DATA_DIR", str(home))
    assert resnet_samples().synthetic
    images(home, "7/a.JPEG", "7/b.png", "12/c.jpg", "12/d.jpg")
    samples = resnet_samples()
    samples.load([0])
    assert not samples.synthetic and samples.batch([0])[0].shape == (1, 3, 224, 224)
    assert samples.batch([0])[0][0, 0] == pytest.approx((1 - 0.485) / 0.229)
    assert samples.hooks.function("score")([[7, 1, 2, 3, 12]] * 4) == {"top1": 50, "top5": 100}
    images(home, "n01440764/e.jpg")
    with pytest.raises(Failure, match="classes are unknown"):
        resnet_samples().hooks.function("score")([[0] * 5] * 5)


def test_without_its_data_a_model_downloads_nothing(home, monkeypatch):
    monkeypatch.setenv("DATA_DIR", str(home))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (cell,) = records(npbench.infer("distilbert-squad-int8"))
    assert cell["status"] == "unavailable" and "set DATA_DIR" in cell["reason"]


@pytest.mark.services
@pytest.mark.parametrize(("page", "port"), [("manifests.md", "onnxruntime"), ("models.md", "reference")])
def test_the_docs_examples_run(page, port, home):
    blocks = BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))
    first_file = next(place for place, block in enumerate(blocks) if block[0])
    (path, _, text), (_, _, command) = blocks[first_file : first_file + 2]
    write(home / path, text)
    done = call("sh", "-ec", command)
    assert done.code == 0, done.out + done.err
    assert [(cell["framework"], cell["status"]) for cell in records(npbench.results())] == [(port, "ok")]


@pytest.mark.downloads
def test_distilbert_answers_from_a_long_passage(home):
    filler = "The weather was mild, and the market sold bread, cheese and apples. " * 40
    squad(
        home,
        f"{filler}The bridge was designed by Ada Brook in 1931.",
        ("Who designed the bridge?", "Ada Brook"),
    )
    found = records(npbench.infer("distilbert-squad*", dataset_path=home, scenario="Offline", accuracy=True))
    scores = [cell["metrics"]["accuracy"] for cell in found if cell["status"] != "unsupported"]
    assert scores == [{"exact_match": 100, "f1": 100}] * 3


@pytest.mark.downloads
def test_resnet50_marks_its_synthetic_inputs(home, monkeypatch):
    monkeypatch.delenv("DATA_DIR", raising=False)
    for cell in records(npbench.infer("resnet50", scenario="Offline", time=1)):
        assert cell["status"] == "ok" and cell["metrics"]["checked_against"]
        assert cell["metrics"]["synthetic"] and any("synthetic" in warning for warning in cell["warnings"])
