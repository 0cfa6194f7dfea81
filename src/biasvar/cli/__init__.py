"""The `biasvar` command. Each subcommand is the function of its name."""

import atexit
import gc
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from biasvar import StudyError, __version__


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = len(words)
    if words[:1] == ["run"] and "--" in words:  # what follows is Snakemake's
        split = words.index("--")
    options = vars(parser().parse_args(words[:split]))
    name = options.pop("command")
    if name == "run":
        options["flags"] = words[split + 1 :]
    module = import_module("biasvar.cli.run" if name == "run" else "biasvar.cli.commands")
    try:
        return getattr(module, name)(**options) or 0
    except (StudyError, OSError) as error:
        if name == "replay" and getattr(error, "__notes__", None):
            raise  # the fit's own error, whose traceback is what was asked for
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        atexit.register(gc.freeze)  # or ending would take a fifth of a second


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="biasvar",
        description="Reproducible simulation studies of statistical learning methods.",
        epilog="To begin: biasvar init demo, then biasvar run demo",
    )
    top.add_argument("--version", action="version", version=f"biasvar {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, epilog: str | None = None) -> ArgumentParser:
        description = f"{text[0].upper()}{text[1:]}."
        return commands.add_parser(name, help=text, description=description, epilog=epilog)

    init = command("init", "write a starter study and plug-in that run as they are")
    init.add_argument("folder", metavar="DIR", type=path)

    check = command("check", "validate studies, and say what running them would take")
    run = command(
        "run",
        "run studies, computing only what is not stored yet",
        "Whatever follows -- goes to Snakemake: biasvar run demo -- --profile profiles/slurm",
    )
    for sub in (check, run):
        sub.add_argument(
            "studies",
            metavar="PATH",
            nargs="?",
            type=path,
            help="a study file, or a folder of them (default: the shipped studies)",
        )
        sub.add_argument("-c", "--cores", metavar="N", type=cores, help="default: all")
    run.add_argument("-v", "--verbose", action="store_true", help="show Snakemake's own log")

    replay = command("replay", "refit one replicate here, with the traceback if it fails")
    replay.add_argument("study", metavar="PATH", type=path, help="a study file")
    replay.add_argument("--scenario", metavar="LABEL", help="needed if there are several")
    replay.add_argument("--model", metavar="NAME", help="needed if there are several")
    replay.add_argument("--replicate", metavar="I", type=int, default=0, help="default: 0")

    clean = command("clean", "free stored work that no study uses any more")
    clean.add_argument("--all", dest="everything", action="store_true", help="free all of it")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only say how much")

    for sub in (check, run, clean):
        sub.add_argument(
            "--results", metavar="DIR", type=path, default="results", help="default: results"
        )
    command("schema", "print the JSON Schema of study files, for editors")
    return top


def path(text: str) -> Path:
    return Path(text).expanduser()


def cores(text: str) -> int | None:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"expected a number from 1, or all, not {text!r}")
    return None if text == "all" else int(text)
