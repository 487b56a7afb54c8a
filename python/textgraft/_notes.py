"""What the command prints on standard error goes to the logger "textgraft"."""

import logging

logger = logging.getLogger("textgraft")


def note(message: str) -> None:
    warning = message.removeprefix("warning: ")
    logger.log(logging.INFO if warning == message else logging.WARNING, "%s", warning)
