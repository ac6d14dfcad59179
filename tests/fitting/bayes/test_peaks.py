"""A model made to have two peaks for each subject, with no way between them in small steps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

import arena
from fitting.bayes import gibbs, nuts, peaks, sampling, versions
from fitting.bayes.draws import Draws
from fitting.bayes.landmarks import Landmarks
from fitting.bayes.settings import sampling_settings
from fitting.choices import Choices
from models.spec import ModelSpec

N_TRIALS, N_FIRST = 2000, 1000


class TwoPeaks(arena.Model):
    """Is indifferent at x = 1. At x = -1 it comes within `gap` of that, in logits."""

    name = "two-peaks"
    parameters = (
        arena.Parameter("x", -5, 5, scale="linear"),
        arena.Parameter("gap", 0, 1, scale="linear"),
    )

    def logits(self, p, game, state):
        return [abs(p["x"] ** 2 - 1) + p["gap"] * (p["x"] < 0), 0.0]


def case(gap, n_subjects=2):
    seats = (arena.load_game("matching-pennies").payoffs(0),)
    subject, trial = np.indices((n_subjects, N_TRIALS)).reshape(2, -1)
    own, zeros = (trial >= N_FIRST).astype(int), 0 * trial
    choices = Choices.from_rows(subject, zeros, trial + 1, own, zeros, zeros)
    return ModelSpec(TwoPeaks, seats, "two-peaks", fixed={"gap": gap}), choices


def draws_at(x):
    ones = np.ones((2, 50, 1))
    subjects = np.random.default_rng(0).normal(x, 0.02, (2, 50, 2, 1))
    return Draws("NUTS", 0 * ones, ones, subjects, ones, {"n_steps": ones[..., 0]})


@pytest.mark.parametrize(("x", "missed"), [(1, False), (-1, True)])
def test_chains_that_agree_on_the_lower_peak_are_found_out(x, missed):
    assert peaks.missed_a_peak(*case(gap=0.2), draws_at(x)) == missed


@pytest.mark.parametrize("first", [1, -1], ids=["in-the-full-run", "in-the-trial"])
def test_a_missed_peak_hands_the_fit_to_gibbs_even_without_retries(monkeypatch, first):
    model, choices = case(gap=0.2)
    runs = iter([draws_at(first), draws_at(-1)])
    monkeypatch.setattr(nuts, "sample", lambda *arguments: next(runs))
    settings = sampling_settings([model], None, {"retries": 0, "tune": 200, "draws": 50})
    draws, _ = sampling.sample_until_sound(model, choices, settings, 1, print)
    assert draws.sampler == "Metropolis within Gibbs"
    assert (draws.subjects > 0).mean() > 0.99


def test_gibbs_gives_each_peak_its_share_of_the_mass():
    model, choices = case(gap=0.03, n_subjects=1)
    x = np.linspace(-1.5, 1.5, 6001)
    logit = abs(x**2 - 1) + 0.03 * (x < 0)
    # The prior is symmetric and all but flat across a peak, so the likelihood decides.
    mass = N_FIRST * logit - N_TRIALS * np.logaddexp(0, logit)
    expected = np.exp(logsumexp(mass[x > 0]) - logsumexp(mass))
    settings = sampling_settings([model], None, {"tune": 300, "draws": 800})
    upper = (gibbs.sample(model, choices, settings, 1, 1).subjects[:, :, 0] > 0).astype(float)
    r_hat, ess, _ = versions.mixing(upper)
    assert 0.6 < expected < 0.8
    assert r_hat[0] < 1.01
    assert ess[0] > 400
    assert upper.mean() == pytest.approx(expected, abs=4 * upper.std() / np.sqrt(ess[0]))


def test_gibbs_draws_do_not_depend_on_the_threads():
    model, choices = case(gap=0.03, n_subjects=16)
    settings = replace(sampling_settings([model], None, {}), tune=50, draws=25)
    one, two = (gibbs.sample(model, choices, settings, 1, jobs).subjects for jobs in (1, 2))
    assert np.array_equal(one, two)


def test_landmarks_are_drawn_with_the_density_that_they_state():
    """Weighted by a normal density over their own, the draws must have that normal's moments."""
    random = np.random.default_rng(0)
    mixing = np.array([[1, 0.8], [0, 0.6]])
    stretches = [random.normal(at, sd, (30, 2, 1, 2)) @ mixing for at, sd in ((-1, 0.5), (1, 2))]
    landmarks = Landmarks(stretches)
    drawn = landmarks.draw(random, 200_000)
    log_weights = norm.logpdf(drawn[:, 0]).sum(axis=1) - landmarks.log_density(drawn)[:, 0]
    weights = np.exp(log_weights - logsumexp(log_weights))
    assert weights @ drawn[:, 0] == pytest.approx([0, 0], abs=0.03)
    assert np.cov(drawn[:, 0].T, aweights=weights) == pytest.approx(np.eye(2), abs=0.04)
