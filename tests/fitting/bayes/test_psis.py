import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import beta, binom

from fitting.bayes.psis import leave_one_out
from fitting.bayes.versions import az


def arviz_weights(terms, efficiency):
    if az.__version__.startswith("0."):
        return az.psislw(-terms, efficiency)
    from arviz_stats.base import array_stats

    return array_stats.psislw(terms, r_eff=efficiency, axis=-1)


# The tails are 90, 180 and 20 draws long; ArviZ 0 and 1 round other lengths differently.
@pytest.mark.parametrize(("n_draws", "efficiency"), [(900, 1.0), (1800, 0.5), (100, 1.0)])
def test_scores_and_k_equal_arviz(n_draws, efficiency):
    random = np.random.default_rng(n_draws)
    widths = np.geomspace(0.001, 8, 40)[:, None]
    terms = -np.logaddexp(0, random.normal(random.normal(size=(40, 1)), widths, (40, n_draws)))
    weights, expected_k = arviz_weights(terms, efficiency)
    expected = logsumexp(weights + terms, axis=1) - logsumexp(weights, axis=1)
    elpd, k = leave_one_out(terms, efficiency)
    assert k.min() < 0.3 < 1 < k.max()
    assert k == pytest.approx(expected_k, abs=1e-9)
    assert elpd == pytest.approx(expected, abs=1e-10)


def test_loo_matches_the_exact_answer_for_a_coin():
    """With a flat prior, a toss left out of n is predicted by Laplace's rule on the others."""
    tosses = np.array([1] * 7 + [0] * 3)
    draws = beta(8, 4).rvs(20_000, random_state=0)
    elpd, k = leave_one_out(binom.logpmf(tosses[:, None], 1, draws), 1.0)
    assert elpd == pytest.approx(np.log(np.where(tosses, 7, 3) / 11), abs=0.01)
    assert (k < 0.7).all()


def test_a_trial_that_all_draws_agree_on_is_scored_exactly():
    elpd, k = leave_one_out(np.full((1, 500), np.log(1 / 3)), 1.0)
    assert elpd[0] == pytest.approx(np.log(1 / 3), abs=1e-12)
    assert np.isnan(k[0])


def test_heavy_tailed_weights_get_a_high_k():
    terms = -np.random.default_rng(0).exponential(1.2, (1, 4000))  # Pareto weights with k = 1.2
    assert leave_one_out(terms, 1.0)[1][0] == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize(
    "terms", [-np.arange(10.0), -1000 * np.arange(400.0)], ids=["too few draws", "underflow"]
)
def test_a_tail_that_cannot_be_fitted_keeps_its_raw_weights_and_is_flagged(terms):
    elpd, k = leave_one_out(terms[None], 1.0)
    assert elpd[0] == pytest.approx(np.log(len(terms)) - logsumexp(-terms))
    assert k[0] == np.inf
