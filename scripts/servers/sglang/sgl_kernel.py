"""For tests only: SGLang imports its kernels even where it runs on plain torch. Here each imports, and none runs."""

from typing import Any, NoReturn


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)

    def kernel(*arguments: Any, **keywords: Any) -> NoReturn:
        raise NotImplementedError(f"the kernel {name} has no stand-in")

    return kernel
