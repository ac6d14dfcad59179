"""Simulation-based calibration of the hierarchical influence model (Talts et al. 2018).

Parameters are drawn from the prior, agents play the live employer, and each true value is ranked
among posterior draws. If simulation, density and sampler agree, the ranks are uniform.

python benchmarks/calibration.py [GROUPS]
"""

import sys
from dataclasses import replace

import numpy as np
from measuring import model, simulated
from scipy.stats import chisquare

from fitting.bayes import nuts
from fitting.bayes.scales import kernel_inputs
from fitting.bayes.settings import PRESETS, sampling_settings

RUNS = int(sys.argv[1]) if sys.argv[1:] else 1500
SUBJECTS, TRIALS, KEPT, THIN, BINS = 16, 60, 50, 8, 10

spec = model("influence", "inspection")
free, (mean_sd, spread_sd) = spec.free(), PRESETS["homogeneous"]
settings = sampling_settings([spec], "homogeneous", {"chains": 2, "tune": 300, "draws": KEPT})
ranks, divergences = [], 0
for run in range(RUNS):
    random = np.random.default_rng(run)
    means = random.normal([parameter.prior_mean for parameter in free], mean_sd)
    spreads = abs(random.normal(0, spread_sd, len(free)))
    subjects = means + spreads * random.normal(size=(SUBJECTS, len(free)))
    values = kernel_inputs(spec, free, subjects)
    data = simulated("influence", "inspection", values, trials=TRIALS, seed=run)
    draws = nuts.sample(spec, data.choices, replace(settings, seed=run + 1), THIN, jobs=1)
    posterior = np.concatenate(draws.quantities())[1:, :9]  # 99 draws give 100 ranks
    ranks.append((posterior < [*means, *spreads, *subjects[0]]).sum(axis=0))
    divergences += draws.n_divergences

print(f"{RUNS} groups of {SUBJECTS} x {TRIALS} trials; {divergences} divergences")
names = [f"{p.name} {part}" for part in ("mean", "spread", "of a subject") for p in free]
for name, column in zip(names, np.transpose(ranks), strict=True):
    counts = np.bincount(column * BINS // (2 * KEPT), minlength=BINS)
    print(f"{name:<20}{counts}  uniform: p = {chisquare(counts).pvalue:.3f}")
