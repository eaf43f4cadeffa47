"""The test that `screen` makes, for chosen features of each response."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.data.many import ManyProblems
from pyscreen.data.sources import as_features
from pyscreen.data.sources.dense import DenseFeatures
from pyscreen.screening.driver import score_columns
from pyscreen.screening.methods import check_suits
from pyscreen.screening.whole_test import whole_test
from pyscreen.stats.outcome import Conditioner
from pyscreen.stats.projection import Projection
from pyscreen.stats.related import basis_of

PAIRS = np.dtype(
    [
        ("feature", np.int32),
        ("response", np.int32),
        ("log_p", np.float64),
        ("effect", np.float64),
        ("pattern", np.int8),
    ]
)
_BATCH_PAIRS = 1 << 20

Request = tuple[int, Positions]  # a response, and features in ascending order


@dataclass(frozen=True)
class ExactTests:
    many: ManyProblems
    method: str
    missingness: str
    execution: Execution
    basis_for: Conditioner | None = None

    def __call__(self, requests: Iterable[Request], *, whole: bool = False) -> Iterator[Array]:
        """Records of the pairs that can be tested, a batch of ascending responses at a time.

        With `whole`, a request has all of its response's features, which a measure may pool.
        """
        for batch, wanted in self._batches(requests):
            yield self._test(batch, wanted, whole)

    def on_shared_basis(self) -> ExactTests:
        """The same tests, but without the terms that each response adds to the covariates' basis.

        Choosing those takes most of the time.
        """
        problem = self.many.shared
        if problem.given is None:
            return self
        given = replace(problem.given, values=basis_of(problem).common.basis)
        many = replace(self.many, shared=replace(problem, given=given))
        return replace(self, many=many, basis_for=_as_it_is)

    def _batches(self, requests: Iterable[Request]) -> Iterator[tuple[list[Request], Positions]]:
        """Each has as many requests as can share one reading of X and of Y."""
        features = self.many.shared.features
        room = max(self.execution.memory // (16 * features.n_rows), 1)  # in columns
        batch: list[Request] = []
        wanted, columns, pairs = np.zeros(features.n_columns, bool), 0, 0
        for request in requests:
            new = request[1][~wanted[request[1]]]
            is_full = len(batch) >= room or pairs > _BATCH_PAIRS
            if batch and (is_full or (len(new) and columns + len(new) > room)):
                yield batch, np.flatnonzero(wanted)
                wanted[:], batch, new, columns, pairs = False, [], request[1], 0, 0
            batch.append(request)
            wanted[new], columns, pairs = True, columns + len(new), pairs + len(request[1])
        if batch:
            yield batch, np.flatnonzero(wanted)

    def _test(self, batch: list[Request], wanted: Positions, whole: bool) -> Array:
        many, features = self.many, self.many.shared.features
        values = many.values(np.array([response for response, _ in batch]))
        is_copied = not isinstance(features, DenseFeatures) and (
            16 * features.n_rows * len(wanted) <= self.execution.memory
        )
        source = _in_memory(features, wanted) if is_copied else features
        share = self.execution.memory // self.execution.threads
        alone = Execution(memory=share) if len(batch) > 1 else self.execution

        def test(number: int) -> Array:
            response, columns = batch[number]
            problem = many.problem(response, values[:, number])
            if problem is None or not len(columns):
                return np.empty(0, PAIRS)
            at = np.searchsorted(wanted, columns) if is_copied else columns
            check_suits(self.method, problem)
            own = source
            if len(problem.response) < len(values):
                own = source.with_rows(np.flatnonzero(~np.isnan(values[:, number])))
            measure = whole_test(
                self.method, problem, seed=0, missingness=self.missingness, basis_for=self.basis_for
            )
            scores = score_columns(own, measure, at, alone)
            scores = measure.conclude(scores) if whole else scores
            pairs = np.empty(len(scores), PAIRS)
            pairs["feature"], pairs["response"] = columns, response
            for field in "log_p", "effect", "pattern":
                pairs[field] = scores[field]
            return pairs[scores["strength"] > -np.inf]

        return np.concatenate(self.execution.run(test, range(len(batch))))


def _as_it_is(covariates: Floats, scores: Floats) -> Projection:
    return Projection.linear(covariates)


def _in_memory(features: Features, columns: Positions) -> Features:
    if not len(columns):
        return features
    copy = as_features(features.read(columns).gathered())
    positions = columns.tolist()
    copy.names = tuple(map(features.name, positions))
    copy.classes = {
        k: features.classes[j] for k, j in enumerate(positions) if j in features.classes
    }
    return copy
