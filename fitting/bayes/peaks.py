"""Looking for a peak that every chain missed, which R-hat cannot show."""

import numpy as np

from fitting.bayes.draws import Draws
from fitting.bayes.psis import log_sum_exp
from fitting.bayes.scales import kernel_inputs
from fitting.choices import Choices
from models.spec import ModelSpec

_FIRST_TRIES, _WIDENING = 2048, 1.5
_CLIMBERS, _TRIES_A_STEP = 16, 16
_STEPS = 0.3, 0.3, 0.15, 0.15, 0.07, 0.03  # in spreads
_DRAWS_SEEN = 512
_HIGHER = 1.0  # nats


def missed_a_peak(spec: ModelSpec, choices: Choices, draws: Draws) -> bool:
    """Whether for some subject a search from afar climbs higher than one from the draws.

    The group's parameters are held at their posterior means.
    """
    free, random = spec.free(), np.random.default_rng(0)
    kernels = [spec.kernels(level).likelihood for level in spec.levels()]
    mean, spread, weights = (
        each.mean(axis=(0, 1)) for each in (draws.means, draws.spreads, draws.level_weights)
    )

    def height(offsets: np.ndarray, codes: np.ndarray) -> np.ndarray:
        inputs = kernel_inputs(spec, free, mean + spread * offsets).reshape(-1, kernels[0].n_inputs)
        by_level = np.hstack([kernel.run(inputs, codes)[0] for kernel in kernels])
        summed = log_sum_exp(by_level + np.log(weights), 1).reshape(offsets.shape[:-1])
        return np.nan_to_num(summed - (offsets**2).sum(axis=-1) / 2, nan=-np.inf)

    def summit(starts: np.ndarray, codes: np.ndarray) -> float:
        points = starts[np.argsort(-height(starts, codes))[:_CLIMBERS]]
        for step in _STEPS:
            tries = points + step * random.normal(size=(_TRIES_A_STEP, *points.shape))
            tries[0] = points
            heights = height(tries, codes)
            points = tries[heights.argmax(axis=0), np.arange(len(points))]
        return float(heights.max())

    def has_missed_peak(subject: int) -> bool:
        codes = choices.codes[slice(*choices.starts[subject : subject + 2])]
        afar = summit(_WIDENING * random.normal(size=(_FIRST_TRIES, len(free))), codes)
        drawn = (np.concatenate(draws.subjects[:, :, subject]) - mean) / spread
        return afar > summit(drawn[:: -(-len(drawn) // _DRAWS_SEEN)], codes) + _HIGHER

    with np.errstate(all="ignore"):
        return any(map(has_missed_peak, range(len(choices))))
