"""A hidden Markov model of the level at which a player reasons on each trial.

The hidden state is a level from 0 to 3, or "none": choosing at random. A level follows its rule
(`opponents.depth_rules`) but for lapses. The state starts uniform in each block, and on each trial
is drawn anew with a small probability. Memory, lapse rate and that probability are unknown, so the
posterior is averaged over a grid of them, weighted by the player's evidence. No optimiser is
involved, and so nothing can fail to converge.
"""

from dataclasses import dataclass

import numpy as np

from models.compiler.native import jit
from models.payoffs import Payoffs
from opponents.depth_rules import N_LEVELS, level_rules

N_STATES = N_LEVELS + 1
# A habit is the most frequent action, with this weight on the latest. Above 0.5 it is the latest.
RECENCIES = np.array([1.0, 0.4, 0.25, 0.1])
LAPSES = np.array([0.01, 0.05, 0.1, 0.2, 0.35, 0.5])
REDRAWS = np.array([0.001, 0.005, 0.02, 0.06, 0.15])


@dataclass(frozen=True)
class DepthFit:
    """One player's posterior; the parameters are posterior means."""

    posterior: np.ndarray  # [trial, state], given all of the player's trials
    recency: float
    lapse: float
    switch_rate: float
    log_evidence: float


def fit_depth(
    own: np.ndarray, other: np.ndarray, opens_block: np.ndarray, game: Payoffs
) -> DepthFit:
    """Actions are indices, and a trial on which either is negative is missed."""
    own, other = np.array(own, dtype=np.int64), np.array(other, dtype=np.int64)
    opens_block = np.array(opens_block, dtype=np.bool_)
    rules = np.zeros((N_LEVELS, max(game.n_own, game.n_other), game.n_own))
    for level, rule in enumerate(level_rules(game)):
        rules[level, : len(rule)] = rule
    played = (own >= 0) & (other >= 0)
    mean, means, log_total = np.zeros((len(own), N_STATES)), np.zeros(3), -np.inf
    for recency in RECENCIES:
        agreement = _agreement(own, other, opens_block, rules, game.n_other, recency)
        for lapse in LAPSES:
            emission = (1 - lapse) * agreement + lapse / game.n_own
            emission[~played] = 1.0
            for redraw in REDRAWS:
                posterior, log_likelihood = smooth(emission, opens_block, redraw)
                log_total = np.logaddexp(log_total, log_likelihood)
                share = np.exp(log_likelihood - log_total)
                mean += share * (posterior - mean)
                means += share * (np.array([recency, lapse, redraw]) - means)
    grid_size = len(RECENCIES) * len(LAPSES) * len(REDRAWS)
    switch_rate = means[2] * (N_STATES - 1) / N_STATES
    return DepthFit(mean, means[0], means[1], switch_rate, float(log_total - np.log(grid_size)))


@jit
def _agreement(
    own: np.ndarray,
    other: np.ndarray,
    opens_block: np.ndarray,
    rules: np.ndarray,
    n_other: int,
    recency: float,
) -> np.ndarray:
    """The probability of each choice under each state, lapses aside."""
    n_own = rules.shape[2]
    agreement = np.full((len(own), N_STATES), 1.0 / n_own)
    frequencies = np.zeros((2, rules.shape[1]))
    learnt = False
    for t in range(len(own)):
        if opens_block[t]:
            frequencies[:] = 0.0
            learnt = False
        if own[t] < 0 or other[t] < 0:
            continue
        if learnt:
            for level in range(N_LEVELS):
                side, habit = level % 2, 0
                for action in range(n_other if side else n_own):
                    if frequencies[side, action] > frequencies[side, habit]:
                        habit = action
                agreement[t, level] = rules[level, habit, own[t]]
        frequencies *= 1.0 - recency
        frequencies[0, own[t]] += recency
        frequencies[1, other[t]] += recency
        learnt = True
    return agreement


@jit
def smooth(
    emission: np.ndarray, opens_block: np.ndarray, redraw: float
) -> tuple[np.ndarray, float]:
    """Forward-backward: the posterior of each trial's state, and the log-likelihood."""
    n_trials, n_states = emission.shape
    posterior, scale = np.empty((n_trials, n_states)), np.zeros(n_trials)
    for t in range(n_trials):
        fresh = t == 0 or opens_block[t]
        for s in range(n_states):
            kept = 0.0 if fresh else (1.0 - redraw) * posterior[t - 1, s]
            posterior[t, s] = (kept + (1.0 if fresh else redraw) / n_states) * emission[t, s]
            scale[t] += posterior[t, s]
        for s in range(n_states):
            posterior[t, s] /= scale[t]
    future = np.ones(n_states)
    for t in range(n_trials - 1, -1, -1):
        total = 0.0
        for s in range(n_states):
            posterior[t, s] *= future[s]
            future[s] *= emission[t, s] / scale[t]
            total += future[s]
        for s in range(n_states):
            kept = (1.0 - redraw) * future[s] + redraw * total / n_states
            future[s] = 1.0 if opens_block[t] else kept
    return posterior, np.log(scale).sum()
