"""vLLM's CPU platform, as it is on a processor for which vLLM has neither kernels nor Triton."""

import os
from typing import Any

from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import CpuArchEnum


class TorchPlatform(CpuPlatform):
    @classmethod
    def get_cpu_architecture(cls) -> CpuArchEnum:
        return CpuArchEnum.OTHER

    @classmethod
    def import_kernels(cls) -> None:
        """`torch_kernels` stands in for them."""

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        """On a GPU vLLM schedules a step before the last has ended. So does that runner here."""
        is_async = vllm_config.scheduler_config.async_scheduling
        super().check_and_update_config(vllm_config)
        vllm_config.scheduler_config.async_scheduling = bool(is_async) and "TRITON_INTERPRET" in os.environ

    @classmethod
    def register_triton_kernel_overrides(cls) -> None:
        if "TRITON_INTERPRET" in os.environ:
            import gpu_runner

            gpu_runner.install()
