"""vLLM's plug-in entry point: `MASKWRIGHT_VLLM=1 vllm serve ...`.

vLLM loads every plug-in in every process, so this module imports nothing until it is asked to.
"""

import os

VARIABLE = "MASKWRIGHT_VLLM"


def register() -> None:
    """Takes over vLLM's structured outputs if the variable says so. vLLM calls this at start-up."""
    choice = os.environ.get(VARIABLE, "").lower()
    if choice in ("", "0", "false"):
        return
    if choice not in ("1", "true"):
        raise ValueError(f"{VARIABLE} must be 1 or 0, not {choice!r}")

    from maskwright._serving import check_host

    manager = "vllm.v1.structured_output:StructuredOutputManager"
    validation = ["self", "model_config", "structured_outputs_config", "tokenizer"]
    drafts = ["self", "requests", "structured_output_request_ids", "scheduled_spec_decode_tokens"]
    hooks = {
        "vllm.config.reasoning:ReasoningConfig.reasoning_end_token_ids": [],
        "vllm.sampling_params:SamplingParams._validate_structured_outputs": validation,
        "vllm.v1.structured_output.backend_xgrammar:validate_xgrammar_grammar": ["sampling_params"],
        "vllm.v1.structured_output.utils:strip_speculative_padding": [],
        "vllm.v1.request:RequestStatus.FINISHED_LENGTH_CAPPED": [],
        f"{manager}.__init__": ["self", "vllm_config"],
        f"{manager}._get_backend": ["self", "backend_name"],
        f"{manager}._create_grammar": ["request", "backend"],
        f"{manager}._get_constraint_bounds": ["self", "request", "spec_tokens", "spec_tokens_committed"],
        f"{manager}.grammar_bitmask": drafts,
        f"{manager}.accept_tokens": ["self", "request", "new_token_ids"],
    }
    check_host("vllm", (0, 36), hooks)

    from maskwright._vllm_backend import install

    install()
