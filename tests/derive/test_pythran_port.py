"""The Pythran printer, really compiled. A build takes seconds, so the cases of the corpus share modules."""

import ast
import re
import sys
from types import SimpleNamespace

import pytest
from derive import corpus
from harness import call

from npbench.derive.printers import pythran
from npbench.derive.reader.entry import read
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.pythran.toolchain import Toolchain

pytest.importorskip("pythran")

IN_ONE_MODULE = 25


def port(case):
    def reading(target):
        return read(case.function, case.arguments(), case.updates, target)

    return pythran.port(reading)


def numbered(text, number):
    """The part that Pythran compiles, with the number after each of its global names."""
    compiled = text.partition(pythran.END)[0].split("\n", ast.parse(text).body[0].end_lineno)[-1]
    names = re.findall(r"(?m)^(?:def )?(\w+)(?:\(| =)", compiled)
    return re.sub(rf"(?<![\w.])({'|'.join(names)})\b", rf"\1_{number}", compiled)


def drop_ins(toolchain, texts):
    """Of several ports, from one build."""
    settings = {}
    exec(texts[0].partition(pythran.END)[2].partition("def ")[0], settings)
    joined = "".join(numbered(text, number) for number, text in enumerate(texts))
    flags = [*(flag for flag in settings["FLAGS"] if flag != "-fwrapv"), "-fwrapv"]
    module = toolchain.build_tuned(joined, flags, settings["PASSES"])
    for number, text in enumerate(texts):
        entry = re.search(r"# pythran export (\w+)", text)[1]
        names = {"built": SimpleNamespace(**{entry: getattr(module, f"{entry}_{number}")})}
        exec(text.replace(f"= {pythran.BUILDER}().", "= built."), names)
        yield names["drop_in"]


@pytest.fixture(scope="module")
def toolchain():
    try:
        return Toolchain()
    except Unavailable as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def drop_in_of(request, toolchain):
    """Builds a case together with those that are to run after it."""
    chosen = [item for item in request.session.items if item.function is test_it_agrees_with_numpy]
    cases, built = [item.callspec.params["case"] for item in chosen], {}

    def drop_in(case):
        if case not in built:
            batch = cases[cases.index(case) :][:IN_ONE_MODULE]
            built.update(zip(batch, drop_ins(toolchain, [*map(port, batch)]), strict=True))
        return built[case]

    return drop_in


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("pythran", port)


@corpus.supported("pythran", one_in=80, by_default=0)
def test_it_agrees_with_numpy(case, drop_in_of):
    corpus.assert_agrees(case, drop_in_of(case))


def test_each_vectorised_sum_has_a_variable_of_its_own():
    text = port(corpus.from_line("s = (w * y).sum(); x[0] = s; s = (w + s).sum(); x[1] = (y - s) @ y"))
    names = re.findall(r"omp simd reduction\(\+:(\w+)\)", text)
    assert len(set(names)) == 3 and all(text.count(f" {name} = ") == 1 for name in names)


@pytest.mark.parametrize(
    ("line", "wraps"), [("i * i + 1", True), ("np.arange(n) * 2**62", True), ("x[c:] + x[:-c]", False)]
)
def test_only_integer_arithmetic_gets_the_flag_that_makes_it_wrap(line, wraps):
    assert ("-fwrapv" in port(corpus.from_line(line))) == wraps


@pytest.mark.ports
def test_the_file_compiles_itself(toolchain, tmp_path):
    (tmp_path / "mine.py").write_text(port(corpus.from_line("x[1:] += x[:-1]; x.sum()")))
    script = "import sys; sys.modules['npbench'] = None; sys.path.insert(0, sys.argv[1]); "
    script += "import mine, numpy; print(mine.drop_in(numpy.arange(4.0)))"
    done = call(sys.executable, "-c", script, tmp_path, timeout=600)
    assert (done.code, done.out.split()[-1:]) == (0, ["9.0"]), done.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [("x.astype(np.float16) * 2", "Pythran has no float16"), ("np.maximum(z, 0)", "cannot order complex")],
)
def test_refusals_name_the_line_and_the_cause(line, cause):
    with pytest.raises(Unsupported, match=f":4: .*{cause}"):
        port(corpus.from_line(line))


def smooth(a):
    return a[1:] + a[:-1]


def test_a_long_chain_of_helpers_is_written_out():
    def twice(w):
        return smooth(smooth(w))

    def often(w):
        return smooth(smooth(smooth(smooth(smooth(w)))))

    assert "def smooth(" in port(corpus.Case("twice", twice))
    assert "def smooth(" not in port(corpus.Case("often", often))
