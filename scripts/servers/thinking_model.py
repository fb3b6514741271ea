"""Writes a SmolLM2 that seems to reason, to the folder given.

Its turn markers are renamed `<think>` and `</think>`. So its usual answer is a thought, and the grammar binds after it.
"""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
(folder / "model.safetensors").unlink(missing_ok=True)
(folder / "model.safetensors").symlink_to(hf_hub_download(MODEL, "model.safetensors"))

for name in "config.json", "tokenizer.json", "tokenizer_config.json":
    text = Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8")
    settings = json.loads(text.replace("<|im_start|>", "<think>").replace("<|im_end|>", "</think>"))
    if name == "config.json":
        settings |= {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    elif name == "tokenizer.json":
        for token in settings["added_tokens"][1:3]:
            token["special"] = False
    else:
        settings = {"chat_template": settings["chat_template"], "eos_token": "<|endoftext|>"}
    (folder / name).write_text(json.dumps(settings), encoding="utf-8")
