"""Make the tutorial's table from the nouns of WordNet 3.0. README.md says what is taken.

    python examples/glossary/make.py /usr/share/wordnet/data.noun

That file comes with Debian's package wordnet-base.
"""

import csv
import re
import sys
from collections import Counter
from hashlib import sha256
from itertools import takewhile
from pathlib import Path

HERE = Path(__file__).parent

# The numbers of WordNet's lexicographer files, each with its class here and its count of rows.
TOPICS = {
    "06": ("object", 620),  # noun.artifact
    "05": ("animal", 480),  # noun.animal
    "20": ("plant", 400),  # noun.plant
    "15": ("place", 300),  # noun.location
    "08": ("body", 160),  # noun.body
    "12": ("feeling", 40),  # noun.feeling
}
# Entries about taxonomy are too technical to label at sight, and the rest do not suit an office.
UNWANTED = re.compile(r"genus|genera|offensive|obscene|vulgar|slang|sex|genital|penis|vagin|;u ")


def entries(lines):
    """The word, the definition and the file's number of each common noun and named place."""
    for line in lines:
        fields, _, gloss = line.partition(" | ")
        _, number, _, _, word, *_ = fields.split()
        definition = re.split(r'[;:] *"', gloss)[0].strip(" ;")  # Examples of use follow it.
        is_wanted = " @i " in fields if number == "15" else word.islower()
        if is_wanted and 20 <= len(definition) <= 120 and not UNWANTED.search(line):
            yield word.replace("_", " "), definition, number


def chosen(found):
    """So many of each topic, in the order of a digest, which shuffles alike in every Python."""
    words, taken = set(), Counter()
    for word, definition, number in sorted(found, key=lambda each: digest(each[1])):
        if number in TOPICS and word not in words and taken[number] < TOPICS[number][1]:
            words.add(word)
            taken[number] += 1
            yield word, definition, TOPICS[number][0]


def digest(text):
    return sha256(text.encode()).digest()


def write(name, header, rows):
    with (HERE / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main(source):
    lines = Path(source).read_text("utf-8").splitlines()
    notice = list(takewhile(lambda line: line.startswith(" "), lines))
    rows = sorted(chosen(entries(lines[len(notice) :])), key=lambda row: row[0].lower())
    write("glossary.csv", ["word", "definition"], [row[:2] for row in rows])
    write("truth.csv", ["word", "topic"], [row[::2] for row in rows])
    (HERE / "LICENSE").write_text("".join(f"{line[4:].strip()}\n" for line in notice), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
