"""Keeping passwords and tokens out of what is recorded or packed."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

HIDDEN = "REDACTED"
_SHORTEST_SECRET = 6  # Shorter values are switches, and would be found in any text.

# The variables that decide how fast numerical code runs. No other is ever recorded.
SPEED_VARIABLES = """
    OMP_NUM_THREADS OMP_DYNAMIC OMP_PLACES OMP_PROC_BIND OMP_SCHEDULE OMP_THREAD_LIMIT OMP_WAIT_POLICY
    GOMP_CPU_AFFINITY GOMP_SPINCOUNT KMP_AFFINITY KMP_BLOCKTIME
    OPENBLAS_NUM_THREADS OPENBLAS_CORETYPE OPENBLAS_THREAD_TIMEOUT BLIS_NUM_THREADS VECLIB_MAXIMUM_THREADS
    MKL_NUM_THREADS MKL_CBWR MKL_DYNAMIC MKL_ENABLE_INSTRUCTIONS MKL_THREADING_LAYER
    NPY_DISABLE_CPU_FEATURES NPY_ENABLE_CPU_FEATURES NUMPY_MADVISE_HUGEPAGE NUMEXPR_NUM_THREADS
    NUMBA_NUM_THREADS NUMBA_BOUNDSCHECK NUMBA_CPU_FEATURES NUMBA_CPU_NAME NUMBA_DISABLE_INTEL_SVML
    NUMBA_DISABLE_JIT NUMBA_ENABLE_AVX NUMBA_LOOP_VECTORIZE NUMBA_OPT NUMBA_SLP_VECTORIZE NUMBA_THREADING_LAYER
    XLA_FLAGS XLA_PYTHON_CLIENT_ALLOCATOR XLA_PYTHON_CLIENT_MEM_FRACTION XLA_PYTHON_CLIENT_PREALLOCATE
    JAX_DEFAULT_MATMUL_PRECISION JAX_DISABLE_JIT JAX_ENABLE_X64 JAX_PLATFORMS
    ATEN_CPU_CAPABILITY ONEDNN_MAX_CPU_ISA PYTORCH_CUDA_ALLOC_CONF TORCHDYNAMO_DISABLE TORCHINDUCTOR_MAX_AUTOTUNE
    CUDA_LAUNCH_BLOCKING CUDA_VISIBLE_DEVICES CUPY_ACCELERATORS CUPY_TF32 NVIDIA_TF32_OVERRIDE
    DACE_compiler_* DACE_library_* DACE_optimizer_* TOKENIZERS_PARALLELISM
    CC CXX CFLAGS CXXFLAGS LDFLAGS LD_PRELOAD GLIBC_TUNABLES
    MALLOC_ARENA_MAX MALLOC_MMAP_THRESHOLD_ MALLOC_TOP_PAD_ MALLOC_TRIM_THRESHOLD_
    PYTHONHASHSEED PYTHONMALLOC PYTHONOPTIMIZE PYTHON_GIL PYTHON_JIT
""".split()

_WORDS = (
    r"token(?!iz)|secret|passw|passphrase|credential|signature|auth(?!or(?!iz))|cookie|licen[cs]e|api_?key"
)
_SECRET_NAME = re.compile(rf"{_WORDS}|(?<![a-z])(?:key|pass|pwd?|pat|pin|sig|dsn)(?![a-z])", re.IGNORECASE)
# Without braces: in a program, `https://{user}:{password}@host` holds no secret.
_USER = re.compile(r"""(?<=://)[^\s/"'{}\\]+@""")
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]+=)[^\s&"'{}\\]+""")
_URL = re.compile(r"""://[^\s"'\\]+""")
_SETTING = re.compile(r"-?\d{0,6}(\.\d{1,6})?|[A-Za-z]{1,10}")


def urls(text: str) -> str:
    """`text` with no user, password or secret parameter in any of its URLs. JSON stays JSON."""
    return _URL.sub(lambda url: _assignments(_USER.sub("", url[0])), text) if "://" in text else text


def message(text: str, variables: Mapping[str, str], secrets: Iterable[str] = ()) -> str:
    """What a worker printed or raised, without `secrets` and the values of variables that are named like one."""
    quoted = {name: value for name, value in variables.items() if value in text and name != "PWD"}
    for value in (*secrets, *(value for name, value in quoted.items() if _SECRET_NAME.search(name))):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, HIDDEN)
    return urls(text)


def speed_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: _assignments(urls(value)) for name, value in variables.items() if _affects_speed(name)}


def shareable(env: Mapping[str, object]) -> dict[str, str]:
    """What may be published of a descriptor's `env`: speed variables, and settings too plain to be secrets."""
    texts = {name: str(value) for name, value in env.items()}
    plain = {name: text for name, text in texts.items() if _SETTING.fullmatch(text)}
    return {name: text for name, text in plain.items() if not _SECRET_NAME.search(name)} | speed_variables(
        texts
    )


def _affects_speed(name: str) -> bool:
    listed = name in SPEED_VARIABLES or any(fnmatchcase(name, one) for one in SPEED_VARIABLES if "*" in one)
    return listed and not _SECRET_NAME.search(name)


def _assignments(text: str) -> str:
    return _ASSIGNMENT.sub(lambda pair: pair[1] + HIDDEN if _SECRET_NAME.search(pair[1]) else pair[0], text)
