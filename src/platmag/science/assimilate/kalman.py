"""An exact Kalman filter for a few quantities that change, and many that do not.

It is the two-stage form. The changing part is filtered as if the static part were known, so its
mean is a linear function of that part. Each batch's innovation, whitened, is then an independent
equation for the static part, and those are summed as normal equations. So the large matrix is
only ever added to, and is factorised once, at the end.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, lapack, solve_triangular
from scipy.sparse import csr_array

from platmag.arrays import Floats
from platmag.threads import in_threads

_PENDING_ROWS = 2048
_PANEL = 384


@dataclass(frozen=True)
class Estimate:
    static_mean: Floats
    static_variance: Floats
    changing_mean: Floats
    changing_covariance: Floats
    chi_squared: float


class Kalman:
    """`response` is (changing, static + 1): the changing mean is `response @ [*static, 1]`.

    `covariance` is that of the changing part, given the static one. `normals` is the lower
    triangle of the data's quadratic form in `[*static, 1]`.
    """

    def __init__(self, response: Floats, covariance: Floats, normals: Floats) -> None:
        self.response, self.covariance, self._normals = response, covariance, normals
        self._pending: list[Floats] = []

    def extend(self, variance: Floats) -> None:
        """Add changing quantities of zero mean, of which nothing has been seen."""
        self.response = np.pad(self.response, ((0, len(variance)), (0, 0)))
        self.covariance = block_diag(self.covariance, np.diag(variance))

    def predict(self, transition: csr_array, noise: csr_array) -> None:
        self.response = transition @ self.response
        covariance = transition @ (transition @ self.covariance).T + noise.toarray()
        self.covariance = (covariance + covariance.T) / 2

    def update(self, changing: Floats, static: Floats, values: Floats, variance: Floats) -> None:
        """Take in values with independent errors. The designs are (quantities, values).

        Each describes the last quantities of its part; the ones before are not seen.
        """
        seen = slice(len(self.covariance) - len(changing), None)
        cross = self.covariance[:, seen] @ changing
        root = cholesky(changing.T @ cross[seen] + np.diag(variance), lower=True)
        whitening = lapack.dtrtri(root, lower=1)[0].T
        misfit = self.response[seen].T @ changing
        misfit[-1 - len(static) : -1] += static
        misfit[-1] -= values
        misfit, gain = misfit @ whitening, cross @ whitening
        self.response -= gain @ misfit.T
        self.covariance -= gain @ gain.T
        self._pending.append(misfit)
        if sum(each.shape[1] for each in self._pending) >= _PENDING_ROWS:
            self.normals()

    def normals(self) -> Floats:
        """With every update so far. They wait, since BLAS is fastest on many rows at once."""
        if self._pending:
            rows, self._pending = np.hstack(self._pending), []

            def add(first: int) -> None:
                last = first + _PANEL
                panel = rows[first:last]
                self._normals[first:last, first:last] += panel @ panel.T
                self._normals[last:, first:last] += rows[last:] @ panel.T

            in_threads(add, range(0, len(rows), _PANEL))
        return self._normals

    def estimate(self, static_prior_variance: Floats) -> Estimate:
        normals = self.normals()
        information = np.array(normals[:-1, :-1], order="F")
        information[np.diag_indices_from(information)] += 1 / static_prior_variance
        root = cholesky(information, lower=True, overwrite_a=True, check_finite=False)
        mean = -cho_solve((root, True), normals[-1, :-1], check_finite=False)
        spread = solve_triangular(root, self.response[:, :-1].T, lower=True, check_finite=False)
        inverse = lapack.dtrtri(root, lower=1, overwrite_c=1)[0]
        return Estimate(
            static_mean=mean,
            static_variance=np.einsum("ij,ij->j", inverse, inverse),
            changing_mean=self.response @ np.append(mean, 1),
            changing_covariance=self.covariance + spread.T @ spread,
            chi_squared=float(normals[-1, -1] + normals[-1, :-1] @ mean),
        )
