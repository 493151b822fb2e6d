"""Checks each line of `lockstep compare --json` on standard input against SciPy."""

import json
import sys

import numpy
from scipy import stats

worst = 0.0
count = 0
for line in sys.stdin:
    goal = json.loads(line)["goal"]
    base, other = numpy.array(goal["base_values"]), numpy.array(goal["other_values"])
    test = stats.ttest_ind(other, base, equal_var=False)
    errors = numpy.array([stats.sem(base), stats.sem(other)]) ** 2
    freedom = errors.sum() ** 2 / (errors**2 / (numpy.array([len(base), len(other)]) - 1)).sum()
    low, high = stats.t.interval(0.95, freedom, other.mean() - base.mean(), errors.sum() ** 0.5)
    wanted = numpy.array([low / base.mean(), high / base.mean(), test.pvalue])
    got = numpy.array([goal["low"], goal["high"], goal["p"]])
    numpy.testing.assert_allclose(got, wanted, rtol=1e-6, atol=1e-9, err_msg=goal["column"])
    assert (goal["verdict"] == "unclear") == (test.pvalue >= 0.05)
    worst = max(worst, *abs(got - wanted))
    count += 1
assert count > 100
print(f"{count} comparisons differ from SciPy's by at most {worst:.1g}")
