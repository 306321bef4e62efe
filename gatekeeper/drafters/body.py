"""A response's body as it arrives: one JSON value, or a stream of server-sent events."""

import re
from collections.abc import Mapping
from typing import Any

from gatekeeper.core import limits
from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.dialect import as_object, as_text, has_reasoning, parsed
from gatekeeper.transport.http import Failure

STREAM_BYTES = 8 * limits.REPLY_BYTES  # each token of a stream comes in some 300 bytes of JSON
_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?=(?:data|event|id|retry|error)?:)")
_LINE_END = re.compile(rb"\r\n|\n|\r(?=[^\n])")  # a CR at a chunk's end may be half of a CRLF


class Body:
    """Its first bytes say which kind it is: servers stream unasked, and mislabel both kinds."""

    def __init__(self) -> None:
        self.unread = bytearray()  # all of a plain body; of a stream, its unfinished line
        self.is_stream = False
        self.is_over = False  # a stream has said its last word, though the connection may stay open
        self.is_writing = False  # a stream has brought text or reasoning
        self._size = 0
        self._event = b""
        self._data = b""
        self._texts: dict[str, list[str]] = {"content": [], "refusal": []}
        self._text_size = 0
        self._reasoned = False
        self._finish: object = None
        self._usage: object = None
        self._error: Mapping[str, Any] | None = None

    @property
    def is_whole_stream(self) -> bool:
        """Some servers end with a finish reason alone, and some with [DONE] alone."""
        return self.is_over or bool(self._finish)

    def feed(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if not (self.unread or self.is_stream):
            chunk = chunk.lstrip()  # DeepSeek sends blank lines for as long as a request waits
        self.unread += chunk
        if not self.is_stream and (start := _STREAM.match(self.unread)):
            self.is_stream = True
            del self.unread[: start.end()]
        if self.is_stream and (b"\n" in chunk or b"\r" in chunk):
            *lines, rest = _LINE_END.split(bytes(self.unread))
            self.unread = bytearray(rest)
            for line in lines:
                self._read_line(line)
        held = max(len(self.unread), len(self._data), self._text_size)
        if held > limits.REPLY_BYTES or self._size > STREAM_BYTES:
            limit = limits.REPLY_BYTES if held > limits.REPLY_BYTES else STREAM_BYTES
            advice = "Check that the URL is a chat endpoint, or lower GATEKEEPER_MAX_OUTPUT_TOKENS."
            raise Failure(Reason.ENDPOINT_BAD_ANSWER, f"sent over {limit // limits.MIB} MiB", advice)

    def value(self) -> object:
        """Once all has arrived: the JSON value. A stream gives the one that a plain answer would have."""
        if not self.is_stream:
            return parsed(self.unread)
        self._read_line(bytes(self.unread).rstrip(b"\r"))
        if self._error:
            return self._error
        if not self.is_whole_stream:
            raise broke_off()
        message: dict[str, object] = {name: "".join(pieces) for name, pieces in self._texts.items()}
        message["reasoning"] = self._reasoned
        return {"choices": [{"message": message, "finish_reason": self._finish}], "usage": self._usage}

    def _read_line(self, line: bytes) -> None:
        if self.is_over:
            return
        name, _, text = line.partition(b":")
        if not line:
            if self._data.strip():
                raise _garbled_event_failure()
            self._event = b""
        elif name == b"event":
            self._event = text.strip()
        elif name == b"error":  # llama.cpp's own field
            self._fail({"error": parsed(text) or for_display(text)})
        elif name == b"data":
            self._read_data(text.strip())
        elif as_object(parsed(line)).get("error"):  # a proxy's error, with no field before it
            self._fail(as_object(parsed(line)))

    def _read_data(self, text: bytes) -> None:
        """An event is read as soon as it is whole JSON, since some servers leave out the blank line after it."""
        if text == b"[DONE]":
            if self._data.strip():
                raise _garbled_event_failure()
            self.is_over = True
            return
        self._data += text + b"\n"
        event = as_object(parsed(self._data))
        if self._event == b"error":
            self._fail({"error": event.get("error") or event or for_display(text) or "no reason"})
        elif event or self._event == b"ping" or text == b"{}":
            self._data = b""
            self._read_event(event)

    def _read_event(self, event: Mapping[str, Any]) -> None:
        choice = as_object(event.get("choices"))
        if event.get("error") or choice.get("error") or event.get("object") == "error":
            self._fail({"error": event.get("error") or choice.get("error") or event})
            return
        delta = as_object(choice.get("delta") or choice.get("message"))
        for name, pieces in self._texts.items():
            if piece := as_text(delta.get(name)):
                pieces.append(piece)
                self._text_size += len(piece)
        self._reasoned = self._reasoned or has_reasoning(delta)
        self.is_writing = self._reasoned or self._text_size > 0
        self._finish = choice.get("finish_reason") or self._finish
        self._usage = event.get("usage") or self._usage

    def _fail(self, error: Mapping[str, Any]) -> None:
        self._error = error
        self.is_over = True


def broke_off() -> Failure:
    advice = "Try again. If it keeps happening, look at the server's log and at the timeouts of any proxy."
    return Failure(Reason.ENDPOINT_BAD_ANSWER, "stopped before its answer ended", advice, passing=True)


def _garbled_event_failure() -> Failure:
    advice = "Check that GATEKEEPER_BASE_URL is an OpenAI-compatible endpoint."
    return Failure(
        Reason.ENDPOINT_BAD_ANSWER, "streamed an event that is not a JSON object", advice, passing=True
    )
