"""`contrib.learn.preprocessing`: turning documents into rows of word numbers."""

from __future__ import annotations

import collections
import inspect
import io
import itertools
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from plait._src.api.deep.files import read_file_to_string, write_string_to_file

_ACRONYM = "[A-Z]{2,}(?![a-z])"
_WORD_BEFORE_CAPITAL = "[A-Z][a-z]+(?=[A-Z])"
_TOKEN = re.compile("|".join([_ACRONYM, _WORD_BEFORE_CAPITAL, r"[\w'-]+"]))


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document, without punctuation other than hyphens and apostrophes."""
    return map(_TOKEN.findall, iterator)


class CategoricalVocabulary:
    """Numbers for categories, from 1 in the order of their arrival. 0 is the unknown one."""

    # The attributes have TensorFlow's names: programs read them, and saved files hold them.
    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse = unknown_token, support_reverse
        self._freq: dict[Any, int] = {}
        self._freeze = False
        self._number([])

    def _number(self, categories: Iterable[Any]) -> None:
        self._reverse_mapping = [self._unknown_token, *categories]
        self._mapping = {category: index for index, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        """From now on, a new category is unknown and gets no number."""
        self._freeze = freeze

    def get(self, category: Any) -> int:
        """The number of a category. A new one gets the next, or 0 if this is frozen."""
        if self._freeze:
            return self._mapping.get(category, 0)
        following = len(self)
        number = self._mapping.setdefault(category, following)
        if number == following and self._support_reverse:
            self._reverse_mapping.append(category)
        return number

    def add(self, category: Any, count: int = 1) -> None:
        """Count occurrences of a category."""
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keep the counts strictly between the two, and number them from the commonest down."""
        limit = max_frequency if max_frequency > 0 else float("inf")
        kept = [pair for pair in self._freq.items() if min_frequency < pair[1] < limit]
        kept.sort(key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))
        self._freq = dict(kept)
        self._number(self._freq)

    def reverse(self, class_id: int) -> Any:
        """The category that has this number."""
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with `support_reverse=False`.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Learns the words of documents, and gives each document as numbers, cut or padded with 0."""

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: Any = None,
        tokenizer_fn: Any = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Any, unused_y: Any = None) -> VocabularyProcessor:
        """Learn the words that occur more than `min_frequency` times, and no others later."""
        vocabulary = self.vocabulary_
        for word in itertools.chain.from_iterable(self._tokenizer(raw_documents)):
            vocabulary.add(word)
        # Trimming renumbers by frequency, so without a minimum the order of arrival stays.
        if self.min_frequency > 0:
            vocabulary.trim(self.min_frequency)
        vocabulary.freeze()
        return self

    def fit_transform(self, raw_documents: Any, unused_y: Any = None) -> Iterator[Any]:
        """`fit`, and then `transform` the same documents."""
        self.fit(raw_documents)
        return self.transform(raw_documents)

    def transform(self, raw_documents: Any) -> Iterator[Any]:
        """An int64 vector for each document."""
        for words in self._tokenizer(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for index, word in zip(range(len(row)), words, strict=False):
                row[index] = self.vocabulary_.get(word)
            yield row

    def reverse(self, documents: Any) -> Iterator[str]:
        """The words of each row of numbers, joined by spaces."""
        for row in documents:
            yield " ".join(map(self.vocabulary_.reverse, row))

    def save(self, filename: Any) -> None:
        """Write this to a file, as a pickle."""
        write_string_to_file(filename, pickle.dumps(self))

    @classmethod
    def restore(cls, filename: Any) -> VocabularyProcessor:
        """What `save` wrote, here or in TensorFlow. Reading the file runs none of its code."""
        processor = _Reader(io.BytesIO(read_file_to_string(filename, binary_mode=True))).load()
        if not isinstance(processor, VocabularyProcessor):
            raise ValueError(f"{filename} does not hold a VocabularyProcessor.")
        if isinstance(processor._tokenizer, _Reference):
            processor._tokenizer = processor._tokenizer.function()
        return processor


class _Reference:
    """A name in a pickle, which must be the program's own tokenizer. It cannot be called."""

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def __call__(self, *_: Any) -> Any:
        raise pickle.UnpicklingError(f"A vocabulary may not call {self._module}.{self._name}.")

    def function(self) -> Any:
        found = getattr(sys.modules.get(self._module), self._name, None)
        if not inspect.isfunction(found) or self._module.split(".")[0] in sys.stdlib_module_names:
            raise pickle.UnpicklingError(
                f"The tokenizer {self._module}.{self._name} must be a function that the program "
                "has defined or imported."
            )
        return found


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(("tensorflow.contrib.learn.", "plait.")):
            for own in (VocabularyProcessor, CategoricalVocabulary, tokenizer):
                if name == own.__name__:
                    return own
        if (module, name) == ("collections", "defaultdict"):
            return collections.defaultdict
        if module in ("builtins", "__builtin__") and name == "int":
            return int
        return _Reference(module, name)
