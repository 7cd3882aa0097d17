"""Caches the answers to queries about a project until its next edit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from migration.rewrite.project import Project

Item = TypeVar("Item")
Query = Callable[..., Iterable[Item]]
Answers = Callable[..., tuple[Item, ...]]
_MOST_ROUNDS = 4


@dataclass
class _Round:
    """One attempt at a query, which may come back to itself through others."""

    guesses: dict[Any, tuple[Any, ...]]
    open: set[Any] = field(default_factory=set)
    guessed: set[Any] = field(default_factory=set)
    # Answers that may rest on a guess, and so last only if the guesses were right.
    provisional: list[Any] = field(default_factory=list)


def remembered(query: Query[Item]) -> Answers[Item]:
    """A query that meets itself gets its answer of the round before, until that stops changing."""

    def answer(project: Project, key: Any, attempt: _Round) -> tuple[Any, ...]:
        if key in attempt.open:
            attempt.guessed.add(key)
            return attempt.guesses.get(key, ())
        attempt.open.add(key)
        project.memo[key] = tuple(dict.fromkeys(query(project, *key[1:])))
        attempt.open.remove(key)
        if attempt.guessed:
            attempt.provisional.append(key)
        return project.memo[key]

    @wraps(query)
    def ask(project: Project, *subject: Any) -> Any:
        key, memo = (query, *subject), project.memo
        if key in memo:
            return memo[key]
        if _Round in memo:
            return answer(project, key, memo[_Round])
        guesses: dict[Any, tuple[Any, ...]] = {}
        try:
            for remaining in reversed(range(_MOST_ROUNDS)):
                attempt = memo[_Round] = _Round(guesses)
                answer(project, key, attempt)
                settled = all(set(memo[k]) == set(guesses.get(k, ())) for k in attempt.guessed)
                if settled or not remaining:
                    break
                guesses = {each: memo.pop(each) for each in attempt.provisional}
        finally:
            del memo[_Round]
        return memo[key]

    return ask


def cached(query: Query[Item]) -> Answers[Item]:
    """For a query that never meets itself."""

    @wraps(query)
    def ask(project: Project, *subject: Any) -> Any:
        key = (query, *subject)
        if key not in project.memo:
            project.memo[key] = tuple(dict.fromkeys(query(project, *subject)))
        return project.memo[key]

    return ask
