"""A server in which maskwright is installed but not chosen. `scripts/test-servers` runs this."""

from client import chat, regex


def test_the_server_keeps_its_own_engine() -> None:
    assert chat("Go.", **regex("ok")).choices[0].message.content == "ok"
    # maskwright would refuse this limit.
    choice = chat("Go.", 2, **regex(r"\d{9}")).choices[0]
    assert (len(choice.message.content), choice.finish_reason) == (2, "length")
