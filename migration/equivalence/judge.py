"""Decides which checks two captures call for, and runs them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from migration.equivalence.captures import Capture
from migration.equivalence.counts import check_batches, check_endings
from migration.equivalence.fingerprints import Tolerance
from migration.equivalence.mixing import check_mixing
from migration.equivalence.randomness import check_random_outputs
from migration.equivalence.report import Notebook, Report
from migration.equivalence.selection import check_random_choice
from migration.equivalence.sides import Side, paddings_of
from migration.equivalence.structure import check_structure
from migration.equivalence.values import MORE, check_in_any_order, check_in_order


def judge(
    first: Capture, second: Capture, tolerance: Tolerance, names: tuple[str, str] | None = None
) -> Report:
    """If only one side has queues, it is the standard, whichever comes first."""
    names = names or _names(first, second)
    if second.traits.queues and not first.traits.queues:
        first, second, names = second, first, (names[1], names[0])
    notes = Notebook()
    check_structure(names, first.outputs, second.outputs, first.traits.queues, notes)
    if [(each.name, each.kind, each.dtype) for each in first.outputs] != [
        (each.name, each.kind, each.dtype) for each in second.outputs
    ]:
        return notes.report()
    if first.traits.batched != second.traits.batched:
        notes.doubts.append(
            "One capture was split into examples and the other was not. Compare the dataset "
            "itself with the other capture."
        )
        return notes.report()
    paddings = paddings_of(first, second)
    a, b = Side(names[0], first, paddings, tolerance), Side(names[1], second, paddings, tolerance)
    static, notes.differences = notes.differences, []
    if check_endings(a, b, notes):
        _check_data(a, b, notes)
    notes.differences[:0] = static
    return notes.report()


def _names(first: Capture, second: Capture) -> tuple[str, str]:
    kinds = ["queue pipeline" if each.traits.queues else "dataset" for each in (first, second)]
    if kinds[0] == kinds[1]:
        return f"the first {kinds[0]}", f"the second {kinds[1]}"
    return f"the {kinds[0]}", f"the {kinds[1]}"


def _check_data(a: Side, b: Side, notes: Notebook) -> None:
    everything = range(len(a.outputs))
    in_order = _order_is_defined(a, b)
    count_varies = a.count_varies or b.count_varies
    random = sorted(everything if count_varies else a.varying | b.varying)
    steady = [index for index in everything if index not in random]
    check_batches(a, b, in_order, count_varies, notes)
    if not any(len(table) for side in (a, b) for table in (side.run, *side.passes)):
        notes.doubts.append("Neither side has any records. Check the files and any filter.")
        return
    if not all(side.reading.ended or side.endless for side in (a, b)) and not in_order:
        notes.doubts.append(f"The pipelines had not ended after {len(a.run):,} examples. {MORE}")
        return
    if count_varies and a.traits.may_vary and b.traits.may_vary:
        check_random_choice(a, b, notes)
    if steady and in_order:
        check_in_order(a, b, steady, notes)
    elif steady:
        steady = _check_unordered(a, b, steady, notes)
    if random and not notes.differences:
        if all(side.censuses or side.reading.ended for side in (a, b)) or (in_order and steady):
            check_random_outputs(a, b, random, notes)
        else:
            _check_random_streams(a, b, random, notes)
    if notes.differences:
        return
    if not in_order:
        check_mixing(a, b, steady, notes)
    elif _only_one_shuffles(a, b) and _order_may_be_luck(a, steady):
        shuffled = a if a.traits.shuffles else b
        notes.differ(f"Only {shuffled.name} shuffles.", "a shuffle was dropped or added.")


def _only_one_shuffles(a: Side, b: Side) -> bool:
    return any(
        not (plain.shuffles or other.ordered)
        and (other.shuffles_records or (other.shuffles_files and other.has_several_files))
        for plain, other in ((a.traits, b.traits), (b.traits, a.traits))
    )


def _order_may_be_luck(side: Side, outputs: Sequence[int]) -> bool:
    """Whether equal runs are too short, or too random, to show that neither was shuffled."""
    if not outputs or side.traits.has_several_files:
        return len(side.run) > 1
    return len(side.run) <= 12 and len(set(side.run.only(outputs).digests())) > 1


def _order_is_defined(a: Side, b: Side) -> bool:
    if a.traits.queues and not b.traits.queues:
        return a.traits.ordered
    # Threads may happen to keep an order, but cannot be held to it.
    return any(
        side.traits.ordered and (other.traits.ordered or other.traits.opaque)
        for side, other in ((a, b), (b, a))
    ) or any(
        side.traits.ordered and side.traits.queues and side.traits.shuffles != other.traits.shuffles
        for side, other in ((a, b), (b, a))
    )


def _check_unordered(a: Side, b: Side, outputs: list[int], notes: Notebook) -> list[int]:
    """Return the outputs that tell one record from another."""
    of_batches = []
    if a.traits.works_on_batches and (b.traits.works_on_batches or b.traits.opaque):
        of_batches = [index for index in outputs if a.strays([index]) or b.strays([index])]
    own = [index for index in outputs if index not in of_batches]
    if len(own) > 1 and a.strays(own) and b.strays(own):
        notes.notes.append(
            "On both sides the outputs are paired at random, so each was compared alone."
        )
        for index in own:
            check_in_any_order(a, b, [index], notes)
        own = own[:1]
    elif own:
        check_in_any_order(a, b, own, notes)
    if of_batches and not notes.differences:
        _check_unshuffled_batches(a, b, own, of_batches, notes)
    return own


def _check_unshuffled_batches(
    a: Side, b: Side, own: Sequence[int], outputs: Sequence[int], notes: Notebook
) -> None:
    """What depends on batch mates can be compared only where the batches are the same."""
    what = f"{a.titles(outputs)} of an example depends on the rest of its batch"
    if a.census is not None and b.census is not None:
        sizes = a.capture.censuses[0].sizes
        full = min(int(sizes[:-1].sum()) or len(a.census), len(b.census))
        ours, theirs = a.census[:full], b.census[:full]
        wrong = np.flatnonzero(~ours.only(outputs).close_to(theirs.only(outputs)))
        if not len(wrong) and len(a.census) == len(b.census):
            notes.proved.append(f"With shuffling turned off, {a.titles(outputs)} agrees too.")
            return
        if len(wrong) and own and ours.only(own).close_to(theirs.only(own)).all():
            row = int(wrong[0])
            notes.differ(
                f"With shuffling turned off, example {row} is {a.show(ours, row)} in {a.name} "
                f"and {b.show(theirs, row)} in {b.name}.",
                "the work done on whole batches differs.",
            )
            return
    notes.doubts.append(f"The {what}. Compare the pipelines unshuffled and on one thread.")


def _check_random_streams(a: Side, b: Side, outputs: Sequence[int], notes: Notebook) -> None:
    """Parts of two endless streams may hold other records, so a difference proves nothing."""
    trial = Notebook()
    check_random_outputs(a, b, outputs, trial)
    if a.traits.may_vary != b.traits.may_vary:
        notes.differences += trial.differences
    else:
        advice = "\nThe samples may hold other records: compare a set number of epochs."
        notes.doubts += [*trial.doubts, *(each + advice for each in trial.differences)]
    notes.sampled += trial.sampled
