"""Train a text classifier, keep it in one file, and classify new text."""

from typing import TYPE_CHECKING

from .results import Explanation, Prediction, Word

__all__ = ["Explanation", "Prediction", "TextClassifier", "Word", "__version__"]

if TYPE_CHECKING:
    from ._core import VERSION as __version__
    from .classifier import TextClassifier
else:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that the command starts without NumPy, and before OpenMP."""
        if name == "__version__":
            from ._core import VERSION

            return VERSION
        if name != "TextClassifier":
            raise AttributeError(f"module 'textgraft' has no attribute '{name}'")
        from .classifier import TextClassifier

        return TextClassifier

    def __dir__() -> list[str]:
        return __all__
