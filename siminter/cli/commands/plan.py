from siminter.cli.arguments import JsonOption, SetOption, StudyArgument


def command(study: StudyArgument, overrides: SetOption = None, as_json: JsonOption = False) -> None:
    """Show a study's cells, calls, tokens, cost and time, with no model call."""
    from siminter.cli.progress import dollars, duration, table
    from siminter.orchestrator.rehearsal import WORDS_A_TURN
    from siminter.report.words import count
    from siminter.workflows.plan import plan

    found = plan(study, overrides=overrides or ())
    if as_json:
        return print(found.model_dump_json(indent=2))
    cells = [[c.condition, c.crs, f"{c.users:,}", f"{c.conversations:,}"] for c in found.cells]
    print(table([["condition", "crs", "users", "conversations"], *cells], labels=2), end="\n\n")
    header = ["role", "model", "calls", "prompt tokens", "reply tokens", "cost"]
    roles = [
        [
            r.role,
            r.model,
            *map("{:,}".format, (r.calls, r.prompt_tokens, r.completion_tokens)),
            dollars(r.usd),
        ]
        for r in found.roles
    ]
    if roles:
        print(table([header, *roles], labels=2), end="\n\n")
    return print(
        f"{count(found.conversations, 'conversation')} and {count(found.interviews, 'interview')}: "
        f"{found.calls:,} calls, {found.tokens:,} tokens, {dollars(found.usd)}.\n"
        f"At least {duration(found.seconds)}, set by {found.bound_by}.\n"
        f"This assumes that every conversation runs to max_turns, at about {WORDS_A_TURN} words a "
        "turn, with no cached prompts."
    )
