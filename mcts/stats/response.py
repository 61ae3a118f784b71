"""A smooth curve through noisy measurements: regression by a Gaussian process."""

import numpy as np
from scipy import linalg, optimize

_USUAL_LENGTH = 0.5  # over which the response changes much, where a setting's range is 1
_DOUBT = 0.6  # the prior's standard deviation for the logarithm of each length, and of the height


class Response:
    """`points` has a row in [0, 1] for each value. A column that `is_choice` has no order."""

    def __init__(
        self, points: np.ndarray, values: np.ndarray, errors: np.ndarray, is_choice: np.ndarray
    ) -> None:
        self._points, self._is_choice = points, is_choice
        self._centre = values.mean()
        self._unit = max(values.std(), errors.mean(), 1e-12)
        self._values = (values - self._centre) / self._unit
        self._noise = np.diag(np.square(errors / self._unit) + 1e-6)
        usual = np.log([1.5, *[_USUAL_LENGTH] * points.shape[1]])
        distances = self._distances(points)

        def misfit(logs: np.ndarray) -> float:
            factor = linalg.cholesky(_kernel(distances, logs) + self._noise, lower=True)
            surprises = linalg.solve_triangular(factor, self._values, lower=True)
            prior = np.square((logs - usual) / _DOUBT).sum()
            return (surprises @ surprises + prior) / 2 + np.log(np.diag(factor)).sum()

        self._logs = optimize.minimize(misfit, usual, bounds=[(x - 3, x + 3) for x in usual]).x
        self._factor = linalg.cho_factor(_kernel(distances, self._logs) + self._noise)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """Squared, from each of these to each measurement, setting by setting."""
        gaps = points[:, None, :] - self._points[None, :, :]
        return np.square(np.where(self._is_choice, 0.5 * (gaps != 0), gaps))

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fitted values, and their standard errors."""
        links = _kernel(self._distances(points), self._logs)
        weights = linalg.cho_solve(self._factor, links.T).T
        variances = np.exp(2 * self._logs[0]) - (weights * links).sum(axis=1)
        values = self._centre + self._unit * (weights @ self._values)
        return values, self._unit * np.sqrt(variances.clip(0))


def _kernel(distances: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """`logs` holds the logarithms of the response's height, and of each setting's length."""
    return np.exp(2 * logs[0] - distances @ np.exp(-2 * logs[1:]) / 2)
