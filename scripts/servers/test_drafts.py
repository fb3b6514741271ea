"""That a server takes drafts under a constraint. `scripts/test-servers` runs this beside `test_requests.py`."""

import re

from client import CLIENT, IS_VLLM, MODEL, regex

TEXT = "one two three four five " * 6
PATTERN = "(one two three four five ){6}"


def at(path: str) -> str:
    return str(CLIENT.base_url.copy_with(path=path))


def accepted_by_vllm() -> float:
    metrics = CLIENT.get(at("/metrics"), cast_to=str)
    return sum(map(float, re.findall(r"^vllm:spec_decode_num_accepted_tokens_total\S* (.+)", metrics, re.MULTILINE)))


def test_a_repeated_text_takes_fewer_steps_than_tokens() -> None:
    if IS_VLLM:
        before = accepted_by_vllm()
        reply = CLIENT.completions.create(model=MODEL, prompt=TEXT, max_tokens=200, temperature=0, **regex(PATTERN))
        text, saved = reply.choices[0].text, accepted_by_vllm() - before
    else:
        sampling = {"regex": PATTERN, "temperature": 0, "max_new_tokens": 200}
        reply = CLIENT.post(at("/generate"), body={"text": TEXT, "sampling_params": sampling}, cast_to=object)
        text, saved = reply["text"], reply["meta_info"]["completion_tokens"] - reply["meta_info"]["spec_verify_ct"]
    assert text == TEXT
    assert saved > 5
