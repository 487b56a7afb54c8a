"""The speed benchmark: textgraft beside each tuned peer. __main__.py describes the command."""
