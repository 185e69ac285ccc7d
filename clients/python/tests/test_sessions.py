import asyncio
import time

import pytest
from conftest import TOKEN

from tillgreen import AsyncClient, Client, TillgreenError

EVERY_BYTE = bytes(range(256))


def test_exec_takes_and_returns_bytes(url):
    code = "import sys; open('out.bin', 'wb').write(open('in.bin', 'rb').read() + sys.stdin.buffer.read())"
    result = Client(url, TOKEN).exec(code, files={"in.bin": EVERY_BYTE}, stdin=b"\xff", return_files=["*.bin"])

    assert result["files"] == {"out.bin": EVERY_BYTE + b"\xff"}


def test_a_session_keeps_variables_and_files_until_it_is_closed(url):
    with Client(url, TOKEN).session() as session:
        session.write_file("a b/é?%41.bin", EVERY_BYTE)
        session.write_file("empty", b"")
        session.exec("data = open('a b/é?%41.bin', 'rb').read()")

        assert session.exec("len(data)")["value"] == "256"
        assert session.exec("cp a*/* copy; exit 3", language="bash")["exit_code"] == 3
        assert session.read_file("/work/copy") == EVERY_BYTE
        assert [file["path"] for file in session.list_files()] == ["a b/é?%41.bin", "copy", "empty"]

        for path, code in [("none", "not_found"), ("../exec", "bad_request"), ("..", "bad_request")]:
            with pytest.raises(TillgreenError) as refusal:
                session.read_file(path)
            assert refusal.value.code == code

    with pytest.raises(TillgreenError, match="it was closed") as refusal:
        session.exec("1")
    assert refusal.value.code == "gone"


def test_output_comes_while_the_command_runs(url):
    heard = []

    with Client(url, TOKEN).session() as session:
        code = "import time; print('a\\u2028\\x85b'); time.sleep(1)"
        session.exec(code, on_output=lambda stream, text: heard.append((stream, text, time.monotonic())))

        assert "".join(text for _, text, _ in heard) == "a\u2028\x85b\n"
        assert time.monotonic() - heard[0][2] > 0.5


def test_cancelling_a_command_leaves_the_session(url):
    async def work():
        async with await AsyncClient(url, TOKEN).session() as session:
            await session.write_file("n", "41")
            await session.exec("n = int(open('n').read())")

            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(session.exec("while True: pass"), 0.5)

            return await session.exec("n + 1", timeout=5), await session.read_file("n"), await session.list_files()

    result, content, files = asyncio.run(asyncio.wait_for(work(), 30))
    assert (result["value"], content, files) == ("42", b"41", [{"path": "n", "bytes": 2}])
