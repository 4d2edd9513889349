"""Growing extremely randomized trees (Geurts, Ernst and Wehenkel 2006).

scikit-learn spends far longer setting up a tree than growing one on a few labels, and holds the
interpreter meanwhile, so the default's trees are grown here.
"""

import numpy as np

from fewlabel.numerics.threads import kernel
from fewlabel.numerics.trees.forest import Forest


def grow_forest(
    X: np.ndarray, codes: np.ndarray, weights: np.ndarray, n_classes: int, tried: int, seed: int
) -> Forest:
    """One tree per row of `weights`, which weighs the rows of X. A split tries `tried` cuts."""
    columns = np.ascontiguousarray(X.T, "f4")
    roots, nodes, cuts, mixed = _grow(columns, codes, weights, n_classes, tried, seed)
    return Forest(
        roots, nodes[:, 0].copy(), cuts, nodes[:, 1].copy(), nodes[:, 2].copy(), mixed, X.shape[1]
    )


@kernel
def _grow(
    X: np.ndarray, codes: np.ndarray, weights: np.ndarray, n_classes: int, tried: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node is its column and its two children. X is columns by rows."""
    np.random.seed(seed)  # noqa: NPY002 (In compiled code, each thread has a generator of its own.)
    most = 2 * np.count_nonzero(weights)
    nodes, cuts = np.full((most, 3), -1), np.zeros(most)
    spans, roots = np.empty((most, 2), np.int64), np.empty(len(weights), np.int64)
    mixed, count = [np.zeros(n_classes)], 0
    totals, left, values = np.zeros(n_classes), np.zeros(n_classes), np.empty(X.shape[1], "f4")
    for tree in range(len(weights)):
        weight, rows, order = weights[tree], np.flatnonzero(weights[tree]), np.arange(len(X))
        roots[tree] = node = count
        spans[node, 0], spans[node, 1] = 0, len(rows)
        count += 1
        while node < count:
            own = rows[spans[node, 0] : spans[node, 1]]
            totals[:] = 0
            for row in own:
                totals[codes[row]] += weight[row]
            total, best, found = totals.sum(), -1.0, 0
            is_pure = totals[codes[own[0]]] == total
            for place in range(0 if is_pure else len(X)):
                other = place + int(np.random.random() * (len(X) - place))  # noqa: NPY002
                order[place], order[other] = order[other], order[place]
                column = X[order[place]]
                low = high = column[own[0]]
                for i in range(len(own)):
                    values[i] = column[own[i]]
                    low, high = min(low, values[i]), max(high, values[i])
                if low == high:
                    continue
                cut = low + np.random.random() * (np.float64(high) - low)  # noqa: NPY002
                left[:] = 0
                for i in range(len(own)):
                    left[codes[own[i]]] += weight[own[i]] * (values[i] <= cut)
                size = near = far = 0.0
                for code in range(n_classes):
                    size += left[code]
                    near += left[code] ** 2
                    far += (totals[code] - left[code]) ** 2
                purity = near / size + far / (total - size)  # The Gini impurity falls as it grows.
                if purity > best and cut < high:
                    best, nodes[node, 0], cuts[node] = purity, order[place], cut
                if (found := found + 1) == tried:
                    break
            if best >= 0:
                middle = 0
                for i in range(len(own)):
                    if X[nodes[node, 0], own[i]] <= cuts[node]:
                        own[middle], own[i] = own[i], own[middle]
                        middle += 1
                nodes[node, 1], nodes[node, 2] = count, count + 1
                spans[count, 0], spans[count + 1, 1] = spans[node, 0], spans[node, 1]
                spans[count, 1] = spans[count + 1, 0] = spans[node, 0] + middle
                count += 2
            elif is_pure:
                nodes[node, 0] = codes[own[0]]
            else:  # Identical rows have different classes.
                nodes[node, 0] = n_classes + len(mixed)
                mixed.append(totals / total)
            node += 1
    shares = np.empty((len(mixed), n_classes))
    for leaf in range(len(mixed)):
        shares[leaf] = mixed[leaf]
    return roots, nodes[:count], cuts[:count].copy(), shares
