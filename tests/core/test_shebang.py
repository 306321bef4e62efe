import pytest

from gatekeeper.core.shebang import read_shebang


@pytest.mark.parametrize(
    ("line", "command", "is_python"),
    [
        (b"#!/usr/bin/python3 -u\r\n", "/usr/bin/python3 -u", True),
        (b"#!/usr/bin/env -S uv run --script\n", "uv run --script", True),
        (b"#! /bin/env -Spypy3\n", "pypy3", True),
        (b"\xef\xbb\xbf#!/usr/bin/env bash\n# python\n", "bash", False),
        (b"#!/opt/python/bin/perl\n", "/opt/python/bin/perl", False),
        (b"#!/usr/bin/env\n", "/usr/bin/env", False),
    ],
)
def test_the_interpreter_is_found(line, command, is_python):
    shebang = read_shebang(line)
    assert (" ".join(shebang.command), shebang.starts_python) == (command, is_python)


@pytest.mark.parametrize("start", ["", "#!\n", "#![no_std]\n", "\n#!/bin/sh\n"])
def test_other_first_lines_name_none(start):
    assert read_shebang(start) is None
