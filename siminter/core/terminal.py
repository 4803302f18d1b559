"""Other people's text, made safe to print."""

import re

# Control characters (tab and newline aside), line separators, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    r"""The text with whatever a terminal would act on written out, such as `\x1b`.

    Rich reads `[bold]` in a string as markup, so hand it the result inside a `rich.text.Text`.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
