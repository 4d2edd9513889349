"""Answers from the sheets, as labels: their typos, their conflicts, and what is new in them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from rapidfuzz.distance import OSA

from fewlabel.errors import InputError, counted, listing
from fewlabel.run.options import Source
from fewlabel.run.sheets import Answer
from fewlabel.run.target import class_key, is_blank

_SHORTEST_WORD = 5


def tidy_answers(
    lines: Sequence[Answer], known: Collection[str], source: Source
) -> tuple[dict[str, Answer], list[str]]:
    """One answer for each key, spelled as its class is, and notes on what was done to them."""
    answers = [line for line in lines if not is_blank(line.text, source)]
    names = {class_key(name, source.keep_case): name for name in known}
    counts = Counter(class_key(answer.text, source.keep_case) for answer in answers)
    spelled = {class_key(a.text, source.keep_case): a.text for a in reversed(answers)}
    given, classes, notes, new = set(names), dict(names), [], []
    for key, count in counts.most_common():
        if key in classes:
            continue
        meant = [c for c in classes if _is_typo(key, c) and (c in given or counts[c] > count)]
        if len(meant) == 1:
            names[key] = classes[meant[0]]
            notes.append(
                f"The answer {spelled[key]!r} was read as {names[key]!r}. If it is a class of its "
                "own, give it to one row of the source file."
            )
        else:
            names[key] = classes[key] = spelled[key]
            new.append(spelled[key])
    if new and known:
        notes.append(f"New classes in the answers: {listing(new)}.")
    by_key: dict[str, Answer] = {}
    for number, answer in enumerate(answers):
        answer = replace(answer, text=names[class_key(answer.text, source.keep_case)])
        check_agreement(by_key.setdefault(answer.key or f"no key {number}", answer), answer)
    blank = Counter({a.key: a.sheet for a in lines if a.sheet and a.key not in by_key}.values())
    notes += [
        f"{sheet} has {counted(count, 'row')} with no answer." for sheet, count in blank.items()
    ]
    return by_key, notes


def check_agreement(first: Answer, second: Answer) -> None:
    if first.text != second.text:
        raise conflict(first.text, first.place, second)


def conflict(text: str, place: str, answer: Answer) -> InputError:
    return InputError(
        f"One row has two labels: {text!r} in {place}, and {answer.text!r} in {answer.place}. "
        "Correct or clear one of them."
    )


def unmatched_note(answers: Sequence[Answer]) -> list[str]:
    if not answers:
        return []
    places = "; ".join(answer.place for answer in answers[:3]) + "; …" * (len(answers) > 3)
    return [
        f"{counted(len(answers), 'answer')} matched no row, and went unused ({places}). "
        "That happens when a row is changed or removed, or its key is edited."
    ]


def _is_typo(typed: str, name: str) -> bool:
    """One slip inside one long word. Classes such as "type A" or "level 2" differ on purpose."""
    words = [re.findall(r"[^\W\d_]+|\d+", text) for text in (typed, name)]
    differing = [(a, b) for a, b in zip(*words, strict=False) if a != b]
    long_words = all(
        b.isalpha() and len(b) >= _SHORTEST_WORD and a[0] == b[0] for a, b in differing
    )
    same_digits = re.findall(r"\d", typed) == re.findall(r"\d", name)
    return (
        long_words
        and same_digits
        and len(words[0]) == len(words[1])
        and OSA.distance(typed, name) == 1
    )
