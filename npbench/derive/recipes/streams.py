"""The arithmetic of NumPy's and Python's random generators, on their state as arrays. `distributions` uses it.

Each class is called with the name of one of its methods, a shape, and that method's arguments. `IN_PYTHON` is the
text of the functions `TAKE` and `GIVE`, with which a port gets a generator's state and hands it back.
"""

import functools
import math
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, helper, insist

_LOW = 0xFFFFFFFF


class _Bits:
    def __call__(self, what: str, shape: tuple[Any, ...], *args: Any) -> Any:
        if not shape:
            return getattr(self, what)(*args)
        values = np.empty(math.prod(shape), np.int64 if args else np.float64)
        for k in range(len(values)):
            values[k] = getattr(self, what)(*args)
        return values.reshape(shape)

    def word(self) -> Any:
        raise NotImplementedError

    def masked(self, count: Any) -> Any:
        """Below `count`, by drawing just enough bits until they are."""
        insist(count <= 2**32, "a random integer is one of at most 2**32")
        mask = count - 1
        for shift in (1, 2, 4, 8, 16):
            mask = mask | (mask >> shift)
        value = count if count > 1 else 0
        while value >= count:
            value = self.word() & mask
        return value


@helper
def _mersenne_word(words: Array) -> Any:
    """The next 32 bits of a Mersenne Twister. `words` holds its next 624 as a ring, and then the place in that."""
    at = int(words[624])
    following = at + 1 if at < 623 else 0
    word = int(words[at])
    mixed = (word & 0x80000000) | (int(words[following]) & 0x7FFFFFFF)
    words[at] = int(words[at + 397 if at < 227 else at - 227]) ^ (mixed >> 1) ^ ((mixed & 1) * 0x9908B0DF)
    words[624] = following
    word = word ^ (word >> 11)
    word = word ^ ((word << 7) & 0x9D2C5680)
    word = word ^ ((word << 15) & 0xEFC60000)
    return word ^ (word >> 18)


@helper
def _mersenne_double(words: Array) -> Any:
    """A number from 0 up to 1, with 53 random bits."""
    high = _mersenne_word(words) >> 5
    return (high * 2**26 + (_mersenne_word(words) >> 6)) / 2.0**53


class Mersenne(_Bits):
    """`np.random` and its `RandomState`. Normal numbers come in pairs: `spare` holds a count and the second."""

    TAKE, GIVE = "_take_mersenne", "_give_mersenne"
    IN_PYTHON = '''\
def _take_mersenne(generator):
    """The generator's next 624 words and the place among them, and its spare normal number."""
    _, first, at, has_spare, spare = generator.get_state()
    generator.bytes(4 * 624)
    words = np.concatenate([first[at:], generator.get_state()[1][:at], [0]], dtype=np.int64)
    return words, np.array([has_spare, spare], dtype=float)


def _give_mersenne(generator, words, spare):
    generator.set_state(("MT19937", np.roll(words[:624], -words[624]).astype(np.uint32), 0, int(spare[0]), spare[1]))'''

    def __init__(self, words: Array, spare: Array) -> None:
        self.words, self.spare = words, spare

    def word(self) -> Any:
        return _mersenne_word(self.words)

    def double(self) -> Any:
        return _mersenne_double(self.words)

    def pair(self) -> tuple[Any, Any]:
        x, y, square = 0.0, 0.0, 0.0
        while square >= 1 or square == 0:
            x = 2 * self.double() - 1
            y = 2 * self.double() - 1
            square = x * x + y * y
        factor = math.sqrt(-2 * math.log(square) / square)
        return factor * y, factor * x

    def normal(self) -> Any:
        value = float(self.spare[1])
        if self.spare[0] == 0:
            value, self.spare[1] = self.pair()
        self.spare[0] = 1 - self.spare[0]
        return value

    def exponential(self) -> Any:
        return -math.log(1 - self.double())

    def below(self, count: Any) -> Any:
        return self.masked(count)


class PythonsMersenne(Mersenne):
    """The module `random`."""

    TAKE, GIVE = "_take_random", "_give_random"
    IN_PYTHON = '''\
def _take_random(generator):
    """The generator's next 624 words and the place among them, and its spare normal number."""
    _, (*first, at), spare = generator.getstate()
    generator.getrandbits(32 * 624)
    words = np.array([*first[at:], *generator.getstate()[1][:at], 0])
    return words, np.array([spare is not None, spare or 0.0], dtype=float)


def _give_random(generator, words, spare):
    state = (*np.roll(words[:624], -words[624]).tolist(), 0)
    generator.setstate((3, state, float(spare[1]) if spare[0] else None))'''

    def pair(self) -> tuple[Any, Any]:
        angle = self.double() * math.tau
        radius = math.sqrt(-2 * math.log(1 - self.double()))
        return math.cos(angle) * radius, math.sin(angle) * radius

    def masked(self, count: Any) -> Any:
        insist(count < 2**32, "a random integer is one of less than 2**32")
        unused = 32
        while count >> (32 - unused):
            unused -= 1
        value = count
        while value >= count:
            value = self.word() >> unused
        return value


@helper
def _pcg_word(state: Array) -> Any:
    """The next 64 bits of PCG64. `state` starts with the halves of its state, and those of its increment."""
    factor, low = np.uint64(0x4385DF649FCCF645), state[1]
    a, b, c, d = low >> 32, low & _LOW, factor >> 32, factor & _LOW
    middle = a * d + ((b * d) >> 32)
    carried = a * c + (middle >> 32) + ((b * c + (middle & _LOW)) >> 32)
    new = low * factor + state[3]
    high = (
        carried
        + state[0] * factor
        + low * np.uint64(0x2360ED051FC65DA4)
        + state[2]
        + np.uint64(new < state[3])
    )
    state[0] = high
    state[1] = new
    word, turn = high ^ new, high >> 58
    return (word >> turn) | (word << ((64 - turn) & 63))


@functools.cache
def _ziggurat(is_normal: bool) -> tuple[Any, ...]:
    """Marsaglia and Tsang's 256 layers of equal area: how much of each is under the curve, its width and its height."""
    edge = 3.6541528853610087963519472518 if is_normal else 7.6971174701310497140446280481
    power, scale = (2, 2.0**52) if is_normal else (1, 2.0**53)
    heights = [np.exp(-(np.longdouble(edge) ** power) / power)]
    tail = math.sqrt(math.pi / 2) * math.erfc(edge / math.sqrt(2)) if is_normal else heights[0]
    area, widths = edge * heights[0] + tail, [np.longdouble(edge)]
    for _ in range(254):
        heights.append(heights[-1] + area / widths[-1])
        widths.append((-power * np.log(heights[-1])) ** (1 / power))
    every = np.array([area / heights[0], *widths[::-1]])
    inner = np.array([edge, 0, *every[1:-1]])
    return (
        (inner / every * scale).astype(np.int64),
        (every / scale).astype(float),
        np.array([1, *heights[::-1]], float),
    )


class Pcg(_Bits):
    """`np.random.default_rng`. The last two numbers of `state` are a count and the spare half of a word."""

    TAKE, GIVE = "_take_pcg", "_give_pcg"
    IN_PYTHON = """\
def _take_pcg(generator):
    state = generator.bit_generator.state
    halves = [half for key in ("state", "inc") for half in divmod(state["state"][key], 2**64)]
    return (np.array([*halves, state["has_uint32"], state["uinteger"]], dtype=np.uint64),)


def _give_pcg(generator, numbers):
    high, low, _, _, has_spare, spare = numbers.tolist()
    state = generator.bit_generator.state | {"has_uint32": has_spare, "uinteger": spare}
    state["state"]["state"] = high << 64 | low
    generator.bit_generator.state = state"""

    def __init__(self, state: Array) -> None:
        self.state = state

    def word(self) -> Any:
        half = self.state[5]
        if self.state[4] == 0:
            whole = _pcg_word(self.state)
            half, self.state[5] = whole & _LOW, whole >> 32
        self.state[4] = 1 - self.state[4]
        return int(half)

    def double(self) -> Any:
        return int(_pcg_word(self.state) >> 11) / 2.0**53

    def below(self, count: Any) -> Any:
        """By Lemire's multiplication."""
        insist(count < 2**32, "a random integer is one of less than 2**32")
        product, is_done = np.uint64(0), count == 1
        while not is_done:
            product = np.uint64(self.word()) * np.uint64(count)
            is_done = int(product & _LOW) >= (2**32 - count) % count
        return int(product >> 32)

    def normal(self) -> Any:
        inner, widths, heights = _ziggurat(True)
        x, is_done = 0.0, False
        while not is_done:
            word = _pcg_word(self.state)
            layer, size = int(word & 255), int((word >> 9) & (2**52 - 1))
            x = float(size * widths[layer]) * (1 - 2 * int((word >> 8) & 1))
            is_done = bool(size < inner[layer])
            if not is_done and layer == 0:
                edge = float(widths[255]) * 2.0**52
                while not is_done:
                    beyond = -math.log1p(-self.double()) / edge
                    is_done = -2 * math.log1p(-self.double()) > beyond * beyond
                    x = (edge + beyond) * (1 - 2 * ((size >> 8) & 1))
            elif not is_done:
                height = (heights[layer - 1] - heights[layer]) * self.double() + heights[layer]
                is_done = bool(height < math.exp(-0.5 * x * x))
        return x

    def exponential(self) -> Any:
        inner, widths, heights = _ziggurat(False)
        x, is_done = 0.0, False
        while not is_done:
            word = _pcg_word(self.state) >> 3
            layer, size = int(word & 255), int(word >> 8)
            x = float(size * widths[layer])
            is_done = bool(size < inner[layer])
            if not is_done:
                chance = self.double()
                height = (heights[layer - 1] - heights[layer]) * chance + heights[layer]
                is_done = layer == 0 or bool(height < math.exp(-x))
                x = float(widths[255]) * 2.0**53 - math.log1p(-chance) if layer == 0 else x
        return x
