"""Manifests in the style of those that MLHarness has published, on the built-in datasets."""

import json

import numpy as np
import pytest
from harness import ROOT, write
from model_kit import MODEL, graph, manifest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import npbench
from npbench.frames import records
from npbench.models import manifest_reader
from npbench.models.classification import top_scores
from npbench.models.hooks import Failure, Hooks

# The red of an image's first pixel.
OPEN_BY_PATH = (
    "from PIL import Image\nimport numpy as np\ndef preprocess(ctx, data):\n"
    "  assert type(dataset[int(data)]) is str\n"
    "  return np.asarray(Image.open(dataset[int(data)]).convert('RGB'))[0, 0, :1]\n"
)
LABELS = [3, 0, 999, 500]


def model(path, content, **keys):
    manifest(path, MODEL | {"model": {"graph_path": f"{path.stem}.onnx"}} | keys)
    path.with_suffix(".onnx").write_bytes(content)
    return path


def nearness(classes, first=0):
    """Scores each class by how near its number is to the input."""
    numbers = numpy_helper.from_array(np.arange(first, first + classes, dtype=np.float32), "numbers")
    steps = [("Sub", ["x", "numbers"], ["a"]), ("Abs", ["a"], ["b"]), ("Neg", ["b"], ["y"])]
    shapes = {"x": (TensorProto.FLOAT, ["n", 1])}, {"y": (TensorProto.FLOAT, ["n", classes])}
    return graph([helper.make_node(*step) for step in steps], *shapes, [numbers])


def answering(expression):
    return f"import json\ndef postprocess(ctx, data):\n  return {expression}\n"


def pictures(folder, reds):
    folder.mkdir(parents=True)
    for name, red in reds.items():
        Image.new("RGB", (4, 4), (red, 0, 0)).save(folder / name)


def by_name(*arguments, **options):
    table = npbench.infer(*arguments, **{"threads": 1, "scenario": "Offline", "accuracy": True} | options)
    return {cell["benchmark"]: cell for cell in records(table)}


def dataset_hooks(name):
    return Hooks(
        manifest_reader.hooks(manifest_reader.read(ROOT / "model_info" / "datasets" / f"{name}.yml")), {}
    )


def test_classifiers_read_imagenets_paths_and_are_scored_in_each_form(home):
    pictures(home / "val", {"a.png": 0, "b.png": 7, "c.png": 21, "d.png": 200})
    write(home / "val" / "val_map.txt", "d.png 100\nb.png 7\na.png 0\nc.png 20\n")
    forms = {
        "scores": (nearness(1001, -1), "data[0].tolist()"),
        "best": (nearness(1000), "[json.dumps([int(best)]) for best in data[0].argmax(1)]"),
        "few": (nearness(10), "data[0].tolist()"),
    }
    paths = [
        model(home / f"{name}.yml", content, preprocess=OPEN_BY_PATH, postprocess=answering(answer))
        for name, (content, answer) in forms.items()
    ]
    found = by_name(paths, dataset="imagenet", dataset_path="val", max_batchsize=3)
    assert found["scores"]["metrics"]["accuracy"] == {"top1": 50, "top5": 75}
    assert found["best"]["metrics"]["accuracy"] == {"top1": 50}
    assert found["few"]["status"] == "error" and "1,000 or 1,001 scores" in found["few"]["reason"]


def test_synthetic_images_are_files_too(home, monkeypatch):
    monkeypatch.delenv("DATA_DIR", raising=False)
    hooks = dataset_hooks("imagenet")
    assert hooks.function("init")(3) == 3 and hooks.namespace["SYNTHETIC"]
    with Image.open(hooks.namespace["dataset"][2]) as picture:
        assert picture.size == (256, 256)


def test_coco_keeps_the_order_of_its_annotations(home, monkeypatch):
    monkeypatch.setenv("DATA_DIR", str(home))
    with pytest.raises(npbench.Unavailable, match="set DATA_DIR"):
        dataset_hooks("coco").function("init")(0)
    pictures(home / "val2017", {"a.png": 1, "b.png": 2})
    listed = [{"file_name": name} for name in ("b.png", "a.png", "gone.png")]
    write(home / "annotations" / "instances_val2017.json", json.dumps({"images": listed}))
    hooks = dataset_hooks("coco")
    assert hooks.function("init")(2) == 2
    assert hooks.namespace["dataset"] == [str(home / "val2017" / name) for name in ("b.png", "a.png")]
    with pytest.raises(Failure, match="gone.png, which does not exist"):
        hooks.function("init")(0)


def test_bert_reads_eval_features_and_keeps_its_logits(home):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "who", "built", "it", "ada", "did"]
    write(home / "vocab.txt", "\n".join(words) + "\n")
    asked = [{"question": "Who built it", "answers": [{"text": text}]} for text in ("Ada", "Ada did")]
    passage = {"context": "It did Ada did", "qas": asked}
    write(home / "dev-v1.1.json", json.dumps({"data": [{"paragraphs": [passage]}]}))
    # Its logits are 0.5 on "ada" in the passage, and so 0 as the int64 that the manifest calls them.
    steps = [
        helper.make_node("Gather", ["table", "ids"], ["logits"]),
        helper.make_node("Mul", ["mask", "segments"], ["inside"]),
        helper.make_node("Cast", ["inside"], ["weight"], to=TensorProto.FLOAT),
        *(helper.make_node("Mul", ["logits", "weight"], [name]) for name in ("starts", "ends")),
    ]
    content = graph(
        steps,
        dict.fromkeys(("ids", "mask", "segments"), (TensorProto.INT64, ["n", 384])),
        dict.fromkeys(("starts", "ends"), (TensorProto.FLOAT, ["n", 384])),
        [numpy_helper.from_array(np.float32([0.5 * (word == "ada") for word in words]), "table")],
    )
    path = model(
        home / "bert.yml",
        content,
        outputs=[{"parameters": {"element_type": name}} for name in ("int64", "float64")],
        preprocess="def preprocess(ctx, data):\n  one = eval_features[int(data)]\n"
        "  return one.input_ids, one.input_mask, one.segment_ids\n",
        postprocess="def postprocess(ctx, data):\n"
        "  assert [output.dtype for output in data] == ['float32', 'float64']\n"
        "  return [json.dumps(pairs) for pairs in np.dstack(data).tolist()]\n",
    )
    cell = by_name(path, dataset="squad", dataset_path=home)["bert"]
    assert cell["status"] == "ok", cell["reason"]
    assert cell["metrics"]["accuracy"] == {"exact_match": 50, "f1": pytest.approx(250 / 3)}
    assert "output 0 stays float32" in cell["settings"]["warning"]


def test_squad_refuses_logits_whose_order_is_unknown():
    with pytest.raises(ValueError, match=r"384 × 2 logits, not \(768,\)"):
        dataset_hooks("squad").namespace["starts_and_ends"]([0.5] * 768)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([3, 0, 999, 7], {"top1": 75}),
        ([[3.0], [1.0], [999.0], [7.0]], {"top1": 50}),
        ([[3, 0]] * 4, {"top1": 25}),
        ([[3, 0, 1, 2, 999, 500]] * 4, {"top1": 25, "top5": 75}),
        ([list(range(1000))] * 4, {"top1": 25, "top5": 50}),
        (np.eye(1000, dtype=np.uint8)[[3, 3, 999, 7]], {"top1": 50, "top5": 75}),
        ([[row] for row in np.eye(1001)[[4, 1, 1000, 500]] / 2], {"top1": 75, "top5": 75}),
    ],
)
def test_a_classifiers_answers_are_scored(answers, expected):
    assert top_scores(answers, LABELS) == expected


@pytest.mark.parametrize(
    ("answers", "labels", "words"),
    [
        ([0.9] * 4, LABELS, "in one form"),
        ([1000] * 4, LABELS, "in one form"),
        (["cat"] * 4, LABELS, "in one form"),
        ([{"class": 3}] * 4, LABELS, "in one form"),
        ([[3, 0.9]] * 4, LABELS, "in one form"),
        ([[0, 0, 0, 1]] * 4, LABELS, "in one form"),
        ([[3], [0, 1], [2], [5]], LABELS, "in one form"),
        (np.ones((4, 2, 500)), LABELS, "in one form"),
        ([[]] * 4, LABELS, "in one form"),
        (np.full((4, 1000), np.nan), LABELS, "sample 0 holds NaN"),
        ([1, 2], [1, 1000], "number the classes 0 to 999"),
        (range(1, 11), range(10), "one more than the label"),
    ],
)
def test_other_answers_are_refused(answers, labels, words):
    with pytest.raises(ValueError, match=words):
        top_scores(answers, labels)


def test_a_users_imagenet_is_labelled_by_its_files_names(home):
    pictures(home / "val", {"a.png": 1, "b.png": 2, "c.png": 3})
    write(home / "val" / "val_map.txt", "a.png 1\nb.png 2\nc.png 3\n")
    init = "def init(count):\n  global dataset\n  dataset = ['val/c.png', 'val/a.png']\n  return 2\n"
    manifest(home / "datasets" / "imagenet.yml", {"init": init})
    path = model(home / "m.yml", nearness(1000), preprocess=OPEN_BY_PATH, postprocess=None)
    found = by_name(path, dataset="imagenet", dataset_path="val")
    assert found["m"]["metrics"]["accuracy"] == {"top1": 100, "top5": 100}
