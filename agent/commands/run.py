"""Watch the configured sources and publish events, until SIGTERM or Ctrl-C.

example:
  driftd run -c driftd.toml
"""

from __future__ import annotations

import logging
import os
from argparse import ArgumentParser, Namespace

from agent.base.text import printable
from agent.commands.options import add_config

_JOURNAL_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4}


class _LogLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        message = printable(record.message)
        if "JOURNAL_STREAM" in os.environ and not os.isatty(2):  # the journal adds the time
            return f"<{_JOURNAL_PRIORITIES.get(record.levelno, 3)}>{message}"
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname:7} {message}"


def configure(parser: ArgumentParser) -> None:
    add_config(parser)


def run(options: Namespace) -> None:
    from agent.daemon.daemon import Daemon  # --help need not wait for paho

    handler = logging.StreamHandler()
    handler.setFormatter(_LogLines())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    os.umask(0o077)  # the state and the socket are private
    Daemon(options.config).run()
