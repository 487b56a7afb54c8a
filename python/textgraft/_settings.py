"""The library's table of settings, as Python keywords."""

import functools
import itertools
import keyword
import os
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from . import _core

Value: TypeAlias = str | float | bool | os.PathLike[str] | Sequence[str] | None


class Setting(NamedTuple):
    name: str
    group: str
    default: str
    choices: str | None
    help: str


def _read_table() -> dict[str, Setting]:
    rows = iter(map(_core.setting_at, itertools.count()).__next__, None)
    settings = [Setting(*row) for row in rows]
    return {s.name + "_" * keyword.iskeyword(s.name): s for s in settings}


SETTINGS = _read_table()  # by keyword: lambda is lambda_


def spell(value: Value) -> str:
    """A value as the library takes it. A list, such as the text columns, has one item a line."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return "\n".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def make_options(values: Mapping[str, Value]) -> "_core.Options":
    options = _core.new_options()
    for name, value in values.items():
        _core.set_option(options, SETTINGS[name].name, spell(value))
    return options


@functools.cache
def thread_count(threads: int | None) -> int:
    """The setting `threads` as prediction takes it, once the library has checked its range."""
    make_options({"threads": threads or 0})
    return int(threads or 0)


def document() -> str:
    """The settings as the "Parameters" of a docstring."""
    lines = []
    for name, setting in SETTINGS.items():
        choices = f"{setting.choices}, " if setting.choices else ""
        lines.append(f"{name} : {choices}default {setting.default or 'empty'}")
        lines.append(
            textwrap.fill(setting.help, 88, initial_indent=" " * 4, subsequent_indent=" " * 4)
        )
    return "\n".join(lines)
