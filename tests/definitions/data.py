"""The `@data` benchmarks by pandas, SciPy and scikit-learn, or by brute force."""

import functools
import itertools
import warnings

import numpy as np
import pandas as pd
from scipy import special
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture


def kmeans(points, centroids, steps):
    centroids, labels = kmeans2(points, centroids, steps, minit="matrix")
    return labels, centroids


def nearest_neighbours(points, queries, k):
    return KDTree(points).query(queries, k)[::-1]


def group_by(keys, values):
    groups = pd.Series(values).groupby(keys)
    return groups.size().index, groups.size(), groups.mean(), groups.std(ddof=0), groups.max()


def asof_join(trade_times, trade_prices, volumes, quote_times, quote_prices, max_age):
    quotes = pd.DataFrame({"time": quote_times, "price": quote_prices, "row": range(len(quote_times))})
    joined = pd.merge_asof(pd.DataFrame({"time": trade_times}), quotes, on="time", tolerance=max_age)
    assert 0 < joined.row.count() < len(joined)
    return joined.row.fillna(-1), (volumes * (trade_prices - joined.price)).fillna(0)


def rolling_zscore(x, width):
    table = pd.DataFrame(x.T)
    windows = table.rolling(width)
    return ((table - windows.mean()) / (windows.std(ddof=0) + 1e-8)).dropna().T


def rolling_drawdown(prices, width):
    def worst(window):
        return max(1 - late / early for early, late in itertools.combinations_with_replacement(window, 2))

    return pd.DataFrame(prices.T).rolling(width).apply(worst).dropna().T


def time_warping(x, y):
    @functools.cache
    def cost(i, j):
        before = [cost(a, b) for a, b in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if min(a, b) >= 0]
        return np.linalg.norm(x[i] - y[j]) + min(before, default=0)

    return [[cost(i, j) for j in range(len(y))] for i in range(len(x))]


def viterbi(log_start, log_transition, log_emission):
    _, T, K = log_emission.shape
    paths = np.indices((K,) * T).reshape(T, -1).T
    scores = log_emission[:, range(T), paths].sum(2)
    scores += log_start[paths[:, 0]] + log_transition[paths[:, :-1], paths[:, 1:]].sum(1)
    second, best = np.sort(scores)[:, -2:].T
    assert (best - second).min() > 0.09
    assert (paths[scores.argmax(1)] != log_emission.argmax(2)).any(), "a greedy port would pass"
    return paths[scores.argmax(1)], best


def pagerank(sources, targets, rank, damping, steps):
    N = len(rank)
    links = np.histogram2d(sources, targets, np.arange(N + 1))[0]
    assert not links.any(1).all(), "no page is without links"
    links[~links.any(1)] = 1
    surfer = damping * links / links.sum(1, keepdims=True) + (1 - damping) / N
    return rank @ np.linalg.matrix_power(surfer, steps)


def logistic_regression(X, labels, weights, rate, penalty, steps):
    """The gradient is that of the loss by a complex step, which is exact to rounding."""

    def objective(w):
        margins = (2 * labels - 1) * (X @ w[1:] + w[0])
        return np.log(1 + np.exp(-margins)).mean() + penalty / 2 * w[1:] @ w[1:]

    w = np.r_[0, weights]
    for _ in range(steps):
        w = w - rate * np.array([objective(w + 1e-20j * unit).imag / 1e-20 for unit in np.eye(len(w))])
    return w[0], log_loss(labels, special.expit(X @ w[1:] + w[0])), w[1:]


def gaussian_mixture(X, weights, means, variances, steps):
    start = {"weights_init": weights, "means_init": means, "precisions_init": 1 / variances}
    model = GaussianMixture(
        len(means), covariance_type="diag", tol=0, reg_covar=0.01, max_iter=steps, **start
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X)
    return model.lower_bound_, model.weights_, model.means_, model.covariances_
