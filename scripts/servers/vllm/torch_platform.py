"""vLLM's CPU platform, as it is on a processor for which vLLM has neither kernels nor Triton."""

from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import CpuArchEnum


class TorchPlatform(CpuPlatform):
    @classmethod
    def get_cpu_architecture(cls) -> CpuArchEnum:
        return CpuArchEnum.OTHER

    @classmethod
    def import_kernels(cls) -> None:
        """`torch_kernels` stands in for them."""
