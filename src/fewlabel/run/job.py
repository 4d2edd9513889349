"""`Run`: the whole job, from the first label to the guarantee. The command line calls it too."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from getpass import getuser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self, cast, overload

from fewlabel.display import Displayed
from fewlabel.errors import InputError, check_choice, check_number
from fewlabel.run.opening import Claim, check_is_run, in_folder, read_record
from fewlabel.run.options import Source, checked_options, default_folder
from fewlabel.run.phrasing import in_python
from fewlabel.run.source.pictures import pictures_of
from fewlabel.run.steps import answer, audit, certify, review
from fewlabel.run.steps.handout import Handout
from fewlabel.run.workers import workers

if TYPE_CHECKING:
    import polars as pl

    from fewlabel.run.folder.folder import RunFolder
    from fewlabel.run.frames import OwnFrame
    from fewlabel.run.results import Draw, Guarantee, LabelSummary, Prediction, Review, Suggestion

type PathLike = str | os.PathLike[str]
type Frame = Any
"""A pandas frame if the user gave one, and otherwise a polars frame."""
_FORMATS = "xlsx", "csv"


class Run:
    """One labeling job, kept in a folder that Python and the command line can share.

    Parameters
    ----------
    source : path or data frame
        A CSV, TSV, Excel, Parquet or JSON Lines file, a folder of partitions or of pictures, or a
        pandas or polars frame. A frame is saved in the run's folder; to change it, make a `Run`
        again.
    target : str
        The column with the labels. It need not exist yet.
    out : path or None
        The run's folder. By default it is tickets.fewlabel beside tickets.csv, and for a frame
        TARGET.fewlabel in the working directory.
    scheduler : str or None
        The address of a Dask cluster that shares out partitions, or "local".
    **options
        method, seed, encoding, sheet, unlabeled, keep_case, numeric_classes, id, edges, ignore,
        features, text_model, image_model, classes (a file, a list or a dict) and class_shares (a
        dict), as on the command line. The folder keeps each until it is passed again, and None
        resets it (but turns a model off).

    Attributes
    ----------
    folder : Path
    notes : list of str
        What the latest step had to say beside its result.
    result
        The latest step's result. A step that gives a frame keeps the rest here: how many rows a
        hunt has left, what an audit can prove, or whether new rows have drifted.
    """

    phrased = staticmethod(in_python)
    _frame: OwnFrame | None = None

    def __init__(
        self,
        source: PathLike | Frame,
        target: str,
        *,
        out: PathLike | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> None:
        is_path = isinstance(source, str | os.PathLike)
        path = Path(source) if is_path else Path(out or f"{target}.fewlabel", "source.parquet")
        folder = Path(out or default_folder(path)) if is_path else path.parent
        self._begin(folder, scheduler, claim := Claim(path, str(target), checked_options(options)))
        with self._phrasing():
            if not is_path:
                from fewlabel.run.frames import OwnFrame

                claim.check_owner(folder, content := read_record(folder))
                known_by = {**(content or {}).get("options", {}), **claim.options}.get("id")
                self._frame = OwnFrame.of(source, known_by)
                self._frame.save(path, claim.target)
            claim.check_paths(folder)

    @classmethod
    def open(cls, folder: PathLike, *, scheduler: str | None = None) -> Self:
        """The run that is in a folder already."""
        run = cls.__new__(cls)
        run._begin(Path(folder), scheduler, None)
        with run._phrasing():
            check_is_run(run.folder)
        return run

    def suggest(self, rows: int = 20, *, find: Any = None) -> Frame:
        """A frame of the rows most worth labeling, with their keys in `fewlabel_key`.

        They are not suggested again, unless you answer None for them. With `find`, they are the
        rows most likely to be of that class.
        """
        return self._as_frame(self._suggest(rows, find, None).rows)

    def suggest_sheet(
        self, rows: int = 20, format: str = "xlsx", *, find: Any = None
    ) -> Suggestion:
        """The same rows on a sheet, "xlsx" or "csv", for a person to fill in."""
        check_choice("format", format, _FORMATS)
        return self._suggest(rows, find, format).result

    def answer(self, answers: Mapping[str, Any], by: str | None = None) -> None:
        """Store a label for each key, as given `by` a person; by default, the user's login name.

        A label replaces that person's earlier one, and None takes it back. "?" means unsure.
        """
        if not hasattr(answers, "items"):
            raise InputError("answers must be a dict from each row's fewlabel_key to its label.")
        name = login() if by is None else str(by)
        self.step(lambda folder, _: answer.answer(folder, dict(answers.items()), name))

    def answers(self) -> Frame:
        """A frame of every answer so far, with who gave it and when."""
        return self._as_frame(self.step(lambda folder, _: answer.list_answers(folder)))

    def withdraw(self, by: str) -> int:
        """Take back the answers of a person, or of a sheet that is gone. Gives their number."""
        return self.step(lambda folder, _: answer.withdraw(folder, str(by)))

    def label(self, *, abandon_audit: bool = False, probabilities: bool = False) -> LabelSummary:
        """Learn from all labels and answers, and write every row with its label.

        `probabilities` adds a column for each class.
        """
        from fewlabel.run.steps.label import label  # Only the steps that fit load scikit-learn.

        return self.step(label, self._memory, abandon_audit, probabilities, reads_source=True)

    def labeled(self) -> Frame:
        """The labeled table as a frame. A pandas source keeps its index and its types."""
        from fewlabel.run.frames import read_output

        def read(folder: RunFolder, _: Any) -> Frame:
            return read_output(folder.output, folder.fitted_source, self._frame)

        return self.step(read)

    def audit(self, rows: int = 300, max_error: float = 0.1, *, aim: Any = None) -> Frame:
        """A frame of random predicted rows for a person to label, without their predictions.

        One set of predictions has one draw, so a second call gives the same rows. `aim` is a class
        about which the rows should tell most.
        """
        return self._as_frame(self._audit(rows, max_error, aim, None).rows)

    def audit_sheet(
        self, rows: int = 300, max_error: float = 0.1, format: str = "xlsx", *, aim: Any = None
    ) -> Draw:
        """The same rows on a sheet, and what that many rows can prove."""
        check_choice("format", format, _FORMATS)
        return self._audit(rows, max_error, aim, format).result

    def audit_plan(self, rows: int = 300, max_error: float = 0.1, *, aim: Any = None) -> Draw:
        """What that many rows could prove, with no draw made."""
        return self.step(audit.plan, audit.Wish(rows, max_error, _class_name(aim)))

    def certify(self, max_error: float | None = None) -> Guarantee:
        """Turn the audit's answers into a guarantee, and mark the accepted rows.

        A `max_error` other than the audit's own gets a more cautious bound that holds for any.
        """
        return self.step(certify.certify, max_error)

    def review(self, rows: int | None = None) -> Frame:
        """A frame of the doubted labels and the unaccepted rows that no one has reviewed yet.

        The answers so far go into the labeled file, and the guarantee stands. So call it again
        after answering. Before an audit, it gives the 100 least confident rows by default.
        """
        return self._as_frame(self._review(rows, None).rows)

    def review_sheet(self, rows: int | None = None, format: str = "xlsx") -> Review:
        """The same rows on a sheet, and how far the review has come."""
        check_choice("format", format, _FORMATS)
        return self._review(rows, format).result

    @overload
    def predict(
        self,
        new: PathLike,
        out: PathLike | None = None,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        probabilities: bool = False,
    ) -> Prediction: ...

    @overload
    def predict(
        self, new: Frame, out: PathLike | None = None, *, probabilities: bool = False
    ) -> Frame: ...

    def predict(
        self,
        new: PathLike | Frame,
        out: PathLike | None = None,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        probabilities: bool = False,
    ) -> Prediction | Frame:
        """Label a new file, and give a `Prediction`; or label a frame, and give it with results.

        The output gets a run folder of its own beside it, in which it can be audited. A frame
        keeps one only if it has an `out`, a Parquet file.
        """
        from fewlabel.run.steps.predict import predict

        if isinstance(new, str | os.PathLike):
            arguments = Path(new), out and Path(out), encoding, sheet, probabilities
            return self.step(predict, *arguments, with_rows=False)
        from fewlabel.run.frames import OwnFrame, read_output

        with TemporaryDirectory() as place:
            (frame := OwnFrame.of(new)).save(file := Path(place, "frame.parquet"))
            output = Path((result := self.predict(file, out, probabilities=probabilities)).output)
            self.notes = [result.verdict] * (result.drifted is not False) + result.notes
            return read_output(output, Source(output, ""), frame)

    def __repr__(self) -> str:
        return f"Run.open({str(self.folder)!r})"

    def _begin(self, folder: Path, scheduler: str | None, claim: Claim | None) -> None:
        self.folder, self.scheduler, self.notes = folder, scheduler, list[str]()
        self._claim, self._memory = claim, dict[str, Any]()
        self.result: Any = None

    def _as_frame(self, frame: pl.DataFrame) -> Frame:
        return frame.to_pandas() if self._frame and self._frame.pandas is not None else frame

    def _suggest(self, rows: int, find: Any, form: str | None) -> Handout[Suggestion]:
        from fewlabel.run.steps.suggest import suggest

        check_number("rows", rows, 1, whole=True)
        arguments = self._memory, int(rows), _class_name(find), form
        return self.step(suggest, *arguments, reads_source=True)

    def _audit(self, rows: int, max_error: float, aim: Any, form: str | None) -> Handout[Draw]:
        return self.step(audit.audit, audit.Wish(rows, max_error, _class_name(aim)), form)

    def _review(self, rows: int | None, form: str | None) -> Handout[Review]:
        if rows is not None:
            check_number("rows", rows, 1, review.MOST_ROWS, whole=True)
        return self.step(review.review, rows, form)

    def step[Result](
        self,
        step: Callable[..., Result],
        *arguments: Any,
        with_rows: bool = True,
        reads_source: bool = False,
    ) -> Result:
        """Call one of fewlabel's own steps, with the folder open and locked. Not for users."""

        def perform(folder: RunFolder) -> Result:
            with pictures_of(folder.source.path, spread) as spread_there:
                result = step(folder, spread_there, *arguments)
            self.notes = list(map(self.phrased, folder.notes))
            if isinstance(result, Handout):
                return cast(Result, replace(result, result=self._noted(result.result)))
            return self._noted(result) if isinstance(result, Displayed) else result

        with self._phrasing(), workers(self.scheduler) as spread:
            # A claim brings the digest of the source up to date.
            claim = self._claim or (Claim.of(self.folder) if reads_source else None)
            if claim and self._frame and with_rows:
                self._frame.save(claim.source, claim.target)
            return in_folder(self.folder, claim, perform, with_rows)

    def _noted(self, result: Any) -> Any:
        """A step's result with its notes in this caller's words. The run keeps both."""
        self.notes = [self.phrased(note) for note in dict.fromkeys(result.notes)]
        self.result = replace(result, notes=self.notes)
        return self.result

    @contextmanager
    def _phrasing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.args = (self.phrased(str(error)),)
            raise


def _class_name(name: Any) -> str | None:
    return None if name is None else answer.as_label(name)


def login() -> str:
    try:
        return getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "python"
