"""Where each subject's chains have been, as a distribution from which to propose a leap.

A person's likelihood often has several peaks, such as one for each depth, and small steps never
leave one. Each stretch of each chain's warm-up adds a component with that stretch's mean and
covariance, so a peak that any chain found is within reach of all.
"""

import numpy as np

from fitting.bayes.psis import log_sum_exp

_FREEDOM = 5  # Student's t, since a proposal's tails must be heavier than its target's
_LEAST_VARIANCE = 1e-10
_SHRINKAGE = 0.05


class Landmarks:
    def __init__(self, stretches: list[np.ndarray]) -> None:
        """Each stretch is [sweep, chain, subject, parameter]."""
        centres, covariances = [], []
        for visited in stretches:
            centres.append(visited.mean(axis=0))
            apart = visited - centres[-1]
            covariances.append(np.einsum("tcsi,tcsj->csij", apart, apart) / len(apart))
        self._centres = np.concatenate(centres).swapaxes(0, 1)  # [subject, component, parameter]
        covariance = np.concatenate(covariances).swapaxes(0, 1)
        identity = np.eye(covariance.shape[-1])
        self._factors = np.linalg.cholesky(
            covariance + identity * (_SHRINKAGE * covariance + _LEAST_VARIANCE)
        )
        self._inverses = np.linalg.inv(self._factors)
        self._log_volumes = np.log(self._factors.diagonal(axis1=2, axis2=3)).sum(axis=-1)

    def draw(self, random: np.random.Generator, n_chains: int) -> np.ndarray:
        """[chain, subject, parameter]."""
        n_subjects, n_components, n_free = self._centres.shape
        at = np.arange(n_subjects), random.integers(n_components, size=(n_chains, n_subjects))
        noise = random.normal(size=(n_chains, n_subjects, n_free, 1))
        noise /= np.sqrt(random.chisquare(_FREEDOM, (n_chains, n_subjects, 1, 1)) / _FREEDOM)
        return self._centres[at] + (self._factors[at] @ noise)[..., 0]

    def log_density(self, subjects: np.ndarray) -> np.ndarray:
        """[chain, subject], up to a constant."""
        apart = subjects.transpose(1, 2, 0)[:, None] - self._centres[..., None]
        squares = ((self._inverses @ apart) ** 2).sum(axis=2)  # [subject, component, chain]
        falls = (_FREEDOM + subjects.shape[-1]) / 2 * np.log1p(squares / _FREEDOM)
        return log_sum_exp(-falls - self._log_volumes[..., None], 1).T
