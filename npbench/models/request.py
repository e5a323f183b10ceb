"""A request for models. This module needs none of the `infer` extra, so that a stored one can always be read."""

import dataclasses
import importlib.util
from dataclasses import dataclass, field
from typing import Any, Self

from npbench.arguments import absolute, texts
from npbench.errors import UsageError
from npbench.measure.launch import Launcher
from npbench.measure.request import KernelRequest
from npbench.measure.work import Request, Work
from npbench.models.options import InferOptions, LoadGenOptions
from npbench.records import RunSettings


def require_extra() -> None:
    if importlib.util.find_spec("yaml") is None:
        raise UsageError("models need PyYAML and MLPerf's LoadGen; pip install '.[infer]' in the clone")


@dataclass(frozen=True, kw_only=True)
class ModelRequest(Request):
    models: tuple[str, ...] = ()
    test: dict[str, Any] = field(default_factory=dict)  # those of `LoadGenOptions` that were given

    @classmethod
    def of(cls, options: InferOptions) -> Self:
        require_extra()
        named = texts(options.models)
        manifests = [text for text in named if text.endswith((".yml", ".yaml"))]
        test = {one.name: getattr(options, one.name) for one in dataclasses.fields(LoadGenOptions)}
        paths = [name for name in ("dataset_path", "mlperf_conf", "user_conf") if test[name]]
        test |= {name: absolute(test[name]) for name in paths} | {
            "model_path": [absolute(path) for path in (*manifests, *texts(options.model_path))] or None,
            "scenario": list(texts(options.scenario)) or None,
            "count": options.count or None,  # 0 means all.
            "gpu_id": options.gpu_id or None if options.use_gpu else None,
        }
        return cls(
            suites=tuple(map(absolute, texts(options.suites))),
            frameworks=texts(options.backends),
            threads=options.thread_limits(),
            models=tuple(text for text in named if text not in manifests),
            test={name: value for name, value in test.items() if value is not None and value is not False},
        )

    @property
    def files(self) -> list[str]:
        return self.test.get("model_path", [])

    def stored(self) -> dict[str, Any]:
        """The store has one form of request."""
        shared = KernelRequest(suites=self.suites, frameworks=self.frameworks, threads=self.threads)
        return shared.stored() | {"benchmarks": self.models, "inference": self.test}

    def select(self, settings: RunSettings, launcher: Launcher) -> Work:
        require_extra()
        from npbench.models.selection import select_models  # Late: it needs that extra.

        return select_models(self, self.models, self.test, settings)
