"""The two tests of a ratio that need no shuffles. Each function takes two groups' estimates."""

import math

from scipy.special import betainc, betaincinv, stdtr

from oracle.intervals import ALPHA, sizes, student


def quotient(top, bottom):
    if bottom == 0:
        return math.inf if top else None
    return top / bottom


def log_ratio(first, second):
    """L and SE."""
    added = 0.5 / (first.trials + second.trials)
    variance = sum((r.variance + 0.25 / r.trials**2) / (r.rate + added) ** 2 for r in (first, second))
    return math.log((first.rate + added) / (second.rate + added)), math.sqrt(variance)


def student_p(first, second):
    estimate, error = log_ratio(first, second)
    return 2 * float(stdtr(min(first.people, second.people) - 1, -abs(estimate) / error))


def student_limits(first, second, alpha):
    estimate, error = log_ratio(first, second)
    reach = student(min(first.people, second.people) - 1, alpha) * error
    return exp(estimate - reach), exp(estimate + reach)


def exp(power):
    return math.exp(power) if power < 709.78 else math.inf


def beta_of(first, second):
    """N, M, a and b."""
    n = sizes(first)[0] / max(1 - first.rate, 0.5)
    m = sizes(second)[1] / max(1 - second.rate, 0.5)
    return n, m, first.rate * n + 0.5, second.rate * m + 0.5


def few_errors_tail(first, second):
    n, m, a, b = beta_of(first, second)
    return float(betainc(a, b, n / (n + m))) if first.rate else 1


def few_errors_p(first, second):
    return min(1, 2 * few_errors_tail(first, second), 2 * few_errors_tail(second, first))


def few_errors_low(first, second, alpha):
    n, m, a, b = beta_of(first, second)
    q = float(betaincinv(a, b, alpha / 2))
    return m / n * q / (1 - q) if first.rate else 0


def few_errors_limits(first, second, alpha):
    return few_errors_low(first, second, alpha), quotient(1, few_errors_low(second, first, alpha))


def clustered_alike(*both):
    errors = [each.rate * each.trials for each in both]
    if not sum(errors):
        return both
    effect = sum(x * each.trials / each.lower_size for x, each in zip(errors, both, strict=True)) / sum(
        errors
    )
    g = 10 / (10 + sum(errors) / effect)
    drawn = [min(each.upper_size, each.upper_size ** (1 - g) * (each.trials / effect) ** g) for each in both]
    return [each._replace(upper_size=size) for each, size in zip(both, drawn, strict=True)]


def p_value(first, second):
    first, second = clustered_alike(first, second)
    return max(student_p(first, second), few_errors_p(first, second))


def limits(first, second, alpha=ALPHA):
    first, second = clustered_alike(first, second)
    return outer(student_limits(first, second, alpha), few_errors_limits(first, second, alpha))


def outer(one, other):
    return min(one[0], other[0]), max(one[1], other[1])


def holm(p_values):
    """None is no test."""
    ranked = sorted(p for p in p_values if p is not None)
    stepped = [(p, min(1, p * (len(ranked) - place))) for place, p in enumerate(ranked)]
    return [None if own is None else max(step for p, step in stepped if p <= own) for own in p_values]
