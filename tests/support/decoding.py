"""Decodes one payload as a source with the given keys would."""

from functools import reduce
from operator import xor

from agent.settings.sources import read_source
from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder


def decode(topic, payload, **keys):
    """Readings and refusals. No topic means a serial stream."""
    refused = []
    data = payload if isinstance(payload, bytes) else payload.encode()
    options = read_source({"type": "serial", "port": "p", **keys}).decode_options
    if topic:
        return MessageDecoder(lambda _, why: refused.append(why), options).decode(topic, data), refused
    decoder = StreamDecoder("port", lambda _, why: refused.append(why), options)
    return decoder.feed(data) + decoder.finish(), refused


def found(topic, payload, **keys):
    readings, refused = decode(topic, payload, **keys)
    assert refused == []
    return [(reading.device, reading.values) for reading in readings]


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"
