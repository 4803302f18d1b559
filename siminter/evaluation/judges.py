"""Which of a run's judges return a built-in verdict."""

from siminter.store.manifest import Manifest, RoleInfo

# The titles of the built-in verdicts, and the labels that their judges have by default.
_LABELS = {
    "Mentions": "mentions",
    "Acceptance": "acceptance",
    "Aspects": "aspects",
    "ConversationAudit": "conversation_audit",
}
_FIELDS = {"mentions", "reactions", "aspects", "findings"}


def built_in(judge: RoleInfo) -> str | None:
    """Its verdict's title, such as "Acceptance". None for a study's own, even a namesake."""
    schema = judge.output or {}
    title: str | None = schema.get("title")
    return title if title in _LABELS and _FIELDS & schema.get("properties", {}).keys() else None


def judges_of(manifest: Manifest, title: str) -> list[str]:
    """The judges that return this built-in verdict. The one with the default label leads."""
    labels = [label for label, judge in manifest.judges.items() if built_in(judge) == title]
    return sorted(labels, key=lambda label: label != _LABELS[title])
