import sys
from typing import Annotated

import typer

from siminter.cli.arguments import SetOption, StudyArgument
from siminter.core.progress import log, resting
from siminter.core.terminal import plain


def command(
    study: StudyArgument,
    crs: Annotated[str | None, typer.Argument(help="Its label, if there are several.")] = None,
    overrides: SetOption = None,
) -> None:
    """Talk to one of a study's recommenders yourself."""
    import asyncio
    from contextlib import AsyncExitStack

    from siminter.workflows.chat import chat

    # The loop rests while the person types, so Ctrl-C reaches `input` as usual.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        session = runner.run(stack.enter_async_context(chat(study, crs, overrides=overrides or ())))
        try:
            resting.set()
            log.info("You speak first. End with /quit.")
            while not session.ended and (text := _read()) != "/quit":
                if text:
                    turn = runner.run(session.say(text))
                    print(plain(f"{session.label}: {turn.text}"))
                    if turn.items:
                        print(plain(f"  [in the catalog: {'; '.join(session.names(turn))}]"))
            if session.ended:
                log.info(f"{session.label} has ended the conversation.")
        finally:
            runner.run(stack.aclose())


def _read() -> str:
    try:
        return input("you: " if sys.stdin.isatty() else "").strip()
    except EOFError:
        return "/quit"
