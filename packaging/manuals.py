"""Writes the manual page and shell completion from the command's own help.

python3 packaging/manuals.py TEXTGRAFT FOLDER
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A term, then its help from the 29th column of this line or the next, wrapped at that column.
ENTRY = re.compile(r"^ {2,6}(\S.*?)(?:\s{2,}|\n {28})(\S.*(?:\n {28}.*)*)", re.MULTILINE)
FLAG = re.compile(r"(?:(-\w), )?(--[\w-]+) ?(.*)")


class Entry(NamedTuple):
    term: str
    help: str


class Flag(NamedTuple):
    names: list[str]  # the long one last
    value: str  # empty if the flag takes none
    help: str
    choices: list[str]  # none: the value may be a file's name


class Command(NamedTuple):
    name: str
    usage: str
    summary: str
    details: str
    flags: list[Flag]
    settings: dict[str, list[Entry]]  # by group


# ---- Reading the help ----


def read_entries(section: str) -> list[Entry]:
    return [Entry(term, " ".join(text.split())) for term, text in ENTRY.findall(section)]


def read_flag(entry: Entry, settings: dict[str, list[Entry]]) -> Flag:
    match = FLAG.fullmatch(entry.term)
    if not match:
        raise ValueError(f"the help has an option in a new layout: {entry.term}")
    letter, name, value = match.groups()
    choices = []
    if name == "--set":
        choices = [s.term.partition("=")[0] + "=" for group in settings.values() for s in group]
    elif listed := re.search(r": (\S+\|\S+)$|^((?:\w+, )+\w+ or \w+);", entry.help):
        choices = re.split(r"\||, | or ", listed[1] or listed[2])
    return Flag([letter, name] if letter else [name], value, entry.help, choices)


def read_command(name: str, text: str) -> Command:
    introduction, _, lists = text.partition("\nOptions\n")
    usage, _, summary, *details = introduction.split("\n")
    options, *groups = lists.split("\nSettings and their defaults: ")
    settings = {group.partition("\n")[0]: read_entries(group) for group in groups}
    flags = [read_flag(entry, settings) for entry in read_entries(options)]
    usage = usage.removeprefix("Usage: ")
    return Command(name, usage, summary.rstrip("."), "\n".join(details), flags, settings)


# ---- The manual page ----


def roff(text: str) -> str:
    """Text that prints as it is: no line starts a request, and hyphens and quotes stay ASCII."""
    for plain, escaped in {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga"}.items():
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def roff_paragraphs(text: str) -> list[str]:
    """An indented paragraph is an example."""
    return [
        f".PP\n.EX\n{roff(part)}\n.EE" if part.startswith(" ") else f".PP\n{roff(part)}"
        for part in text.strip("\n").split("\n\n")
    ]


def roff_entry(term: str, text: str) -> str:
    return f".TP\n\\fB{roff(term.strip())}\\fR\n{roff(text)}"


def manual_page(version: str, overview: str, commands: list[Command]) -> list[str]:
    opening, _, closing = overview.split("\n\n", 2)
    lines = [f'.TH TEXTGRAFT 1 "" "{version}"', ".SH NAME", r"textgraft \- a text classifier"]
    lines += [".SH SYNOPSIS", ".nf", *(roff(command.usage) for command in commands), ".fi"]
    lines += [".SH DESCRIPTION", *roff_paragraphs(f"{opening}\n\n{closing}"), ".SH COMMANDS"]
    settings: dict[str, list[Entry]] = {}
    for command in commands:
        lines += [f".SS {roff(command.usage)}"]
        lines += roff_paragraphs(f"{command.summary}.\n{command.details}")
        lines += [roff_entry(f"{', '.join(f.names)} {f.value}", f.help) for f in command.flags]
        settings |= command.settings
    lines += [".SH SETTINGS", roff("Change one with --set KEY=VALUE. These are the defaults.")]
    for group, entries in settings.items():
        lines += [f".SS {group}", *(roff_entry(*entry) for entry in entries)]
    return [*lines, ".SH EXIT STATUS", "0 on success, 1 on failure, 2 on wrong usage."]


# ---- Completion ----


def bash_completion(commands: list[Command]) -> list[str]:
    cases = []
    for command in commands:
        for flag in command.flags:
            if flag.value:
                pattern = "|".join(f'"{command.name} {name}"' for name in flag.names)
                cases.append(f'    {pattern}) words="{" ".join(flag.choices)}" ;;')
        names = " ".join(flag.names[-1] for flag in command.flags)
        cases.append(f'    "{command.name} "*) [[ $2 != -* ]] || words="{names}" ;;')
    return [
        "_textgraft() {",
        "    local words=",
        '    case "${COMP_WORDS[1]} $3" in',
        f'    *" $1") words="{" ".join(command.name for command in commands)}" ;;',
        *cases,
        "    esac",
        '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")',
        "    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace",
        "}",
        "complete -o default -F _textgraft textgraft",
    ]


def zsh_flag(name: str, flag: Flag) -> str:
    """A specification for _arguments. The star lets a flag be repeated."""
    summary = re.sub(r"[][\\:]", r"\\\g<0>", flag.help)
    suffix = "-S '' " if name == "--set" else ""
    action = f"{{compadd {suffix}{' '.join(flag.choices)}}}" if flag.choices else "_files"
    return shlex.quote(f"*{name}[{summary}]" + (f":{flag.value}:{action}" if flag.value else ""))


def zsh_completion(commands: list[Command]) -> list[str]:
    summaries = " ".join(shlex.quote(f"{command.name}:{command.summary}") for command in commands)
    lines = ["#compdef textgraft", f"local -a commands=({summaries})"]
    lines += ["if (( CURRENT == 2 )); then _describe command commands; return; fi"]
    lines += ["shift words", "(( CURRENT-- ))", "case $words[1] in"]
    for command in commands:
        flags = [zsh_flag(name, flag) for flag in command.flags for name in flag.names]
        lines += [" \\\n    ".join([f"{command.name}) _arguments", *flags, "'*:file:_files' ;;"])]
    return [*lines, "esac"]


def fish_completion(commands: list[Command]) -> list[str]:
    rules = []
    for command in commands:
        rules.append(
            ["-f", "-n", "__fish_use_subcommand", "-a", command.name, "-d", command.summary]
        )
        for flag in command.flags:
            rule = ["-n", f"__fish_seen_subcommand_from {command.name}", "-d", flag.help]
            for name in flag.names:
                rule += ["-l" if name.startswith("--") else "-s", name.lstrip("-")]
            if flag.value:
                rule += ["-x", "-a", " ".join(flag.choices)] if flag.choices else ["-r"]
            rules.append(rule)
    return [f"complete -c textgraft {shlex.join(rule)}" for rule in rules]


def main() -> None:
    program, folder = sys.argv[1], Path(sys.argv[2])

    def ask(*words: str) -> str:
        return subprocess.check_output([program, *words], encoding="utf-8")

    overview = ask("--help")
    names = re.findall(r"^  textgraft (\w+)", overview, re.MULTILINE)
    commands = [read_command(name, ask(name, "--help")) for name in names]
    files = {
        "1": manual_page(ask("--version").strip(), overview, commands),
        "bash": bash_completion(commands),
        "zsh": zsh_completion(commands),
        "fish": fish_completion(commands),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, lines in files.items():
        (folder / f"textgraft.{suffix}").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
