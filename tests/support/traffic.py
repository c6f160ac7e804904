"""MQTT messages for a `Station`, each a time, a topic and a payload."""

from sensors import MINUTE
from simulated import room


def every(step, end, topic, payload, start=0):
    """`payload` is a function of the time."""
    return [(t, topic, payload(t)) for t in range(start, int(end), step)]


def rounded(seed=1, mean=20.0, digits=2):
    signal = room(seed, mean)
    return lambda t: round(signal(t), digits)


def thermometers(prefix, count, end):
    """Healthy neighbours, spread over the ten minutes in which each reports."""

    def one(n, signal):
        topic, start = f"{prefix}/room_{n}", 1 + n * 10 * MINUTE // count
        return every(10 * MINUTE, end, topic, lambda t: {"temperature": signal(t)}, start)

    return [message for n in range(count) for message in one(n, rounded(n + 10))]


def republished(messages, times):
    """What a bridge's cache holds at each of these times: the last message of every topic."""
    ordered = sorted(messages, key=lambda message: message[0])
    return [
        (time + 0.01 * place, topic, payload)
        for time in times
        for place, (topic, payload) in enumerate({t: p for at, t, p in ordered if at < time}.items())
    ]


def play(station, *lists):
    for time, topic, payload in sorted((m for each in lists for m in each), key=lambda message: message[0]):
        station.wait(time - station.now)
        station.publish(topic, payload)
    return station
