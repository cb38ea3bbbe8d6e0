"""Variational group factor analysis with weighted samples: the inner fit of GrouPS.

    y_n = M x_n + W z_n + noise,   z_n ~ N(0, I),   noise precision τ_m in group m
    M_dj ~ N(M0_dj, σ²),   W_dk ~ N(0, 1/α_mk),   α_mk and τ_m ~ Gamma(shape, rate)

D outputs in G groups, J features, K factors, n samples. Luck et al., Sparse Latent Space Policy
Search (AAAI 2016), give the model on their poster; the updates are derived from it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

from primos_ros.arrays import Array

ROTATE_EVERY = 5
FIRST_ROTATION_STEP = 0.05  # L-BFGS starts with a unit step, which could make Q singular


class Gamma(NamedTuple):
    """Gamma distributions, elementwise."""

    shape: Array | float
    rate: Array | float

    @property
    def mean(self) -> Array:
        return np.asarray(self.shape / self.rate)

    @property
    def mean_log(self) -> Array:
        return np.asarray(digamma(self.shape) - np.log(self.rate))

    def divergence(self, prior: "Gamma") -> float:
        """KL(self ‖ prior), summed."""
        (a, b), (a0, b0) = self, prior
        terms = (a - a0) * digamma(a) - gammaln(a) + gammaln(a0) + a0 * np.log(b / b0)
        return float(np.sum(terms + a * (b0 - b) / b))


class Priors(NamedTuple):
    """σ², and the priors of α and τ."""

    mean_variance: float
    sparsity: Gamma
    precision: Gamma


class GroupFactorFit:
    """The posterior for one set of samples. No update lowers `bound()`.

    Args:
        outputs: (n, D) y.
        inputs: (n, J) x.
        weights: (n,) ρ, how many observations each sample counts for.
        groups: (D,) each output's group, numbered from 0.
        mean: (D, J) M0, and the first M.
        factors: (D, K) the first W.
        precision: (G,) the first τ.

    Attributes:
        mean, factors: The posterior means of M and W.
        precision, sparsity: The posteriors of τ, (G,), and α, (G, K).
    """

    def __init__(
        self,
        outputs: Array,
        inputs: Array,
        weights: Array,
        groups: ArrayLike,
        mean: Array,
        factors: Array,
        precision: Array,
        priors: Priors,
    ) -> None:
        self._y, self._x, self._rho, self._priors = outputs, inputs, weights, priors
        self._group = np.asarray(groups)
        self._members: Array = np.eye(len(precision))[self._group].T
        self._sizes: Array = self._members.sum(axis=1)
        self._count = float(weights.sum())
        self._input_moment = (inputs.T * weights) @ inputs
        self._prior_mean = self.mean = mean
        self.factors = factors
        self.precision = Gamma(precision, 1.0)
        n_features, n_factors = mean.shape[1], factors.shape[1]
        self._mean_cov: Array = np.zeros((len(precision), n_features, n_features))
        self._factor_cov: Array = np.zeros((len(precision), n_factors, n_factors))
        self._latents = np.zeros((len(outputs), n_factors))
        self._latent_cov: Array = np.eye(n_factors)
        self.update_sparsity()

    def run(self, sweeps: int, *, rotate: bool) -> None:
        """Sweep all updates. Latents go before factors, or z = 0 would zero W for good."""
        for sweep in range(1, sweeps + 1):
            self.update_mean()
            self.update_latents()
            self.update_factors()
            if rotate and sweep % ROTATE_EVERY == 0:
                self.rotate()
            self.update_sparsity()
            self.update_precision()

    def update_mean(self) -> None:
        """q(M)."""
        tau, variance = self.precision.mean, self._priors.mean_variance
        prior = np.eye(self.mean.shape[1]) / variance
        self._mean_cov = np.asarray(np.linalg.inv(prior + tau[:, None, None] * self._input_moment))
        evidence = ((self._y - self._latents @ self.factors.T).T * self._rho) @ self._x
        pull = self._prior_mean / variance + tau[self._group, None] * evidence
        self.mean = np.einsum("dij,dj->di", self._mean_cov[self._group], pull)

    def update_latents(self) -> None:
        """q(z). ρ weighs the likelihood and the prior of z alike, so it cancels."""
        tau = self.precision.mean
        information = np.tensordot(tau, self._factor_moments(), axes=1)
        self._latent_cov = np.asarray(np.linalg.inv(np.eye(len(information)) + information))
        self._latents = (self._centred() * tau[self._group]) @ self.factors @ self._latent_cov

    def update_factors(self) -> None:
        """q(W)."""
        tau, moment = self.precision.mean, self._latent_moment()
        prior = self.sparsity.mean[:, :, None] * np.eye(len(moment))
        self._factor_cov = np.asarray(np.linalg.inv(prior + tau[:, None, None] * moment))
        pull = tau[self._group, None] * (self._centred().T * self._rho) @ self._latents
        self.factors = np.einsum("dij,dj->di", self._factor_cov[self._group], pull)

    def update_sparsity(self) -> None:
        """q(α), which switches a factor off in the groups that do not need it."""
        shape, rate = self._priors.sparsity
        power = np.einsum("mkk->mk", self._factor_moments())
        self.sparsity = Gamma(shape + self._sizes[:, None] / 2, rate + power / 2)

    def update_precision(self) -> None:
        """q(τ)."""
        shape, rate = self._priors.precision
        self.precision = Gamma(shape + self._count * self._sizes / 2, rate + self._misfit() / 2)

    def rotate(self) -> None:
        """Turn the factors towards sparse axes, which plain sweeps approach very slowly."""
        moment, moments = self._latent_moment(), self._factor_moments()
        identity, rate = np.eye(len(moment)), self._priors.sparsity.rate
        excess, shape = len(self.mean) - self._count, self.sparsity.shape
        if not identity.size:
            return

        def turned(step: Array) -> Array:
            return identity + FIRST_ROTATION_STEP * step.reshape(identity.shape)

        def loss(step: Array) -> tuple[float, Array]:
            turn = turned(step)
            sign, log_det = np.linalg.slogdet(turn)
            if sign == 0:
                return np.inf, np.zeros_like(step)
            inverse, loaded = np.linalg.inv(turn), moments @ turn
            whitened = inverse @ moment @ inverse.T
            rates = rate + np.sum(turn * loaded, axis=1) / 2
            value = np.trace(whitened) / 2 - excess * log_det + np.sum(shape * np.log(rates))
            slope = np.einsum("mk,mik->ik", shape / rates, loaded)
            slope -= inverse.T @ (whitened + excess * identity)
            return value, FIRST_ROTATION_STEP * slope.ravel()

        start = np.zeros(identity.size)
        best = minimize(loss, start, jac=True, method="L-BFGS-B")
        if best.fun < loss(start)[0]:
            turn = turned(best.x)
            inverse = np.linalg.inv(turn)
            self.factors, self._latents = self.factors @ turn, self._latents @ inverse.T
            self._factor_cov = turn.T @ self._factor_cov @ turn
            self._latent_cov = inverse @ self._latent_cov @ inverse.T
            self.update_sparsity()

    def bound(self) -> float:
        """The evidence lower bound, defined after the first sweep."""
        count, sizes, variance = self._count, self._sizes, self._priors.mean_variance
        tau, alpha, n_factors = self.precision, self.sparsity, self.factors.shape[1]
        data = count * sizes @ (tau.mean_log - np.log(2 * np.pi)) - tau.mean @ self._misfit()
        latents = count * _from_standard(self._latent_cov) + self._rho @ (self._latents**2).sum(1)
        shift = np.sum((self.mean - self._prior_mean) ** 2) / variance
        mean = shift + sizes @ _from_standard(self._mean_cov / variance)
        entropy = n_factors + np.linalg.slogdet(self._factor_cov)[1] + alpha.mean_log.sum(axis=1)
        factors = sizes @ entropy - np.einsum("mk,mkk->", alpha.mean, self._factor_moments())
        gammas = alpha.divergence(self._priors.sparsity) + tau.divergence(self._priors.precision)
        return float((data - latents - mean + factors) / 2 - gammas)

    def _centred(self) -> Array:
        return self._y - self._x @ self.mean.T

    def _latent_moment(self) -> Array:
        """(K, K) Σ ρ ⟨z zᵀ⟩."""
        return (self._latents.T * self._rho) @ self._latents + self._count * self._latent_cov

    def _factor_moments(self) -> Array:
        """(G, K, K) ⟨WᵀW⟩ over each group's rows."""
        products = (self._members[:, None, :] * self.factors.T) @ self.factors
        return products + self._sizes[:, None, None] * self._factor_cov

    def _misfit(self) -> Array:
        """(G,) the expected weighted squared residual of each group."""
        rows = self._rho @ (self._centred() - self._latents @ self.factors.T) ** 2
        rows += self._count * np.sum(self.factors @ self._latent_cov * self.factors, axis=1)
        uncertainty = np.einsum("mij,ji->m", self._factor_cov, self._latent_moment())
        uncertainty += np.einsum("mij,ji->m", self._mean_cov, self._input_moment)
        return np.asarray(self._members @ rows + self._sizes * uncertainty)


def _from_standard(covariance: Array) -> Array:
    """2 KL(N(0, covariance) ‖ N(0, I)) over the last two axes."""
    trace = np.trace(covariance, axis1=-2, axis2=-1)
    return np.asarray(trace - covariance.shape[-1] - np.linalg.slogdet(covariance)[1])
