"""What differs between PyMC 5 with ArviZ 0 (Python 3.11) and PyMC 6 with ArviZ 1."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0 announces ArviZ 1
    import arviz as az

_ARVIZ_0 = az.__version__.startswith("0.")


class Differentiable:
    """Gives an Op's `backward` the name under which this PyTensor looks for it."""

    backward: Any

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> Any:
        return self.backward(outputs, cotangents)

    L_op = pullback


def arviz_object(tree: xr.DataTree) -> Any:
    if _ARVIZ_0:
        groups: Any = {name: group.to_dataset() for name, group in tree.children.items()}
        return az.InferenceData(attrs=tree.attrs, **groups)
    return tree


def mixing(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rank-normalised R-hat, and bulk and tail effective sizes, of [chain, draw, quantity]."""
    data = xr.Dataset({"x": (("chain", "draw", "quantity"), draws)})
    with np.errstate(all="ignore"):
        found = az.rhat(data), az.ess(data), az.ess(data, method="tail", prob=(0.05, 0.95))
    r_hat, bulk, tail = (np.asarray(each["x"]) for each in found)
    return r_hat, bulk, tail
