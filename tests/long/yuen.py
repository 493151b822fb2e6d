"""Checks each line of `lockstep compare --json` on standard input against SciPy."""

import json
import sys

import numpy
from scipy import stats

worst = 0.0
kinds = set()
count = 0
for line in sys.stdin:
    for goal in json.loads(line)["goals"]:
        base, other = numpy.array(goal["base_values"]), numpy.array(goal["other_values"])
        is_ratio = min(*base, *other) > 0
        if is_ratio:
            base, other = numpy.log(base), numpy.log(other)
        if goal["paired"]:
            # Against a group of zeros, Yuen's test is that of one sample.
            other, base = other - base[: len(other)], numpy.zeros(len(other))
        test = stats.ttest_ind(other, base, equal_var=False, trim=0.2)
        estimate = stats.trim_mean(other, 0.2) - stats.trim_mean(base, 0.2)
        if estimate == 0:
            continue
        kind = "" if is_ratio else "difference_"
        ends = [goal[kind + "low"], goal[kind + "high"]]
        low, high = numpy.log1p(ends) if is_ratio else numpy.array(ends)
        got, wanted = [(low + high) / 2, goal["p"]], [estimate, test.pvalue]
        numpy.testing.assert_allclose(got, wanted, rtol=1e-6, atol=1e-9, err_msg=goal["column"])
        for end in low, high:
            at_end = stats.ttest_ind(other - end, base, equal_var=False, trim=0.2).pvalue
            numpy.testing.assert_allclose(at_end, 1 - goal["level"], rtol=1e-6)
            worst = max(worst, abs(at_end - (1 - goal["level"])))
        kinds.add((is_ratio, goal["paired"]))
        count += 1
assert count > 100 and len(kinds) == 4
print(f"at the ends of {count} intervals, SciPy's p differs from 0.05 by at most {worst:.1g}")
