"""What the answers for a row add up to. No answer is ever taken for a slip of the hand."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from fewlabel.errors import counted, listing
from fewlabel.run.answers.store import Answer
from fewlabel.run.options import Source
from fewlabel.run.source.target import class_key, is_blank, one_class_note

NEAR_CLASS = "counts as a class of its own"
_UNSURE = "Unsure"
_MOST_NOTES = 10


@dataclass(frozen=True)
class Tally[Row: Hashable]:
    """The label of each row on which all who are sure agree. Some were `reviewed`."""

    labels: dict[Row, str]
    reviewed: set[Row]
    notes: list[str]


def tally[Row: Hashable](
    answers: Mapping[Row, list[Answer]], classes: Sequence[str], source: Source
) -> Tally[Row]:
    """An answer that is none of `classes` is a new class, spelled as it was first given."""
    spellings = defaultdict(list, {class_key(name, source.keep_case): [name] for name in classes})
    labels, first, disputes, unsure = {}, dict[str, Answer](), [], 0
    reviewed = set()

    def is_sure(answer: Answer) -> bool:
        key = class_key(answer.text, source.keep_case)
        return not is_blank(answer.text, source) and (key in spellings or not is_unsure(key))

    for row, given in answers.items():
        if latest := max((each.review for each in given if is_sure(each)), default=0):
            given = [each for each in given if each.review == latest]
            reviewed.add(row)
        names = set()
        for answer in filter(is_sure, given):
            key = class_key(answer.text, source.keep_case)
            spellings[key] += [answer.text] * (answer.text not in spellings[key])
            names.add(spellings[key][0])
            first.setdefault(spellings[key][0], answer)
        if len(names) > 1:
            disputes.append(" against ".join(f"{each.text!r} {each.place}" for each in given))
        elif names:
            labels[row] = names.pop()
        else:
            unsure += 1
    notes = [one_class_note(group) for group in spellings.values() if len(group) > 1]
    notes += _new_class_notes(Counter(labels.values()), classes, first)
    if unsure:
        notes.append(
            f"An answer of 'unsure' gives no label. That concerns {counted(unsure, 'row')}."
        )
    if disputes:
        notes.append(
            f"The answers disagree on {counted(len(disputes), 'row')}, and give those no label "
            f"until one answer is corrected or cleared: {'; '.join(disputes)}."
        )
    return Tally(labels, reviewed & labels.keys(), notes)


def is_unsure(text: str) -> bool:
    return text.lower() == _UNSURE.lower() or not text.strip("?？ ")  # noqa: RUF001


def unsure_choice(classes: Sequence[str]) -> str:
    """The entry for a drop-down. Where the table has a class of that name, it means the class."""
    taken = {name.lower() for name in classes}
    return next(mark for mark in (_UNSURE, "?", "??", "?" * 9) if mark.lower() not in taken)


def unused_note(answers: Sequence[Answer]) -> list[str]:
    places = "; ".join(f"{a.text!r} {a.place}" for a in answers[:3]) + "; …" * (len(answers) > 3)
    note = (
        f"{counted(len(answers), 'answer')} matched no row, and went unused ({places}). That "
        "happens when a row is changed or removed, a column is renamed or removed, or a key is "
        "edited. The run keeps such answers, and uses them if their rows come back."
    )
    return [note] * bool(answers)


def _new_class_notes(
    counts: Counter[str], classes: Sequence[str], first: Mapping[str, Answer]
) -> list[str]:
    """Without known classes, only a name that is very near a commoner one is worth a note."""
    new = [name for name, _ in counts.most_common() if name not in classes]
    notes = [f"New classes in the answers: {listing(new)}."] * bool(new and classes)
    near_notes = []
    for place, name in enumerate(new):
        near = get_close_matches(name, [*classes, *new[:place]], 1, 0.4 if classes else 0.75)
        near_notes += [
            f"{name!r} {first[name].place} {NEAR_CLASS}. The nearest other is "
            f"{other!r}; if that was meant, correct the answer."
            for other in near
        ]
    return notes + near_notes[-_MOST_NOTES:]
