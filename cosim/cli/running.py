"""What `cosim run` prints as its experiments end."""

import sys

from cosim.reports.review import Outcome, Review
from cosim.reports.terminal import result_parts, show


def announce(as_json: bool, outcome: Outcome) -> None:
    if outcome.report and not as_json:
        show(result_parts(outcome.report))
    if outcome.error:
        print(f"error: {outcome.error}\n{outcome.experiment.title} did not finish.\n", file=sys.stderr)
    else:
        print(f"Saved in {outcome.folder}\n", file=sys.stderr if as_json else sys.stdout)


def conclude(as_json: bool, review: Review) -> None:
    if review.page:
        print(f"Report: {review.page}", file=sys.stderr if as_json else sys.stdout)
    if len(review.outcomes) > 1 and not as_json:
        for state, words in (("fail", "FAILED"), ("error", "DID NOT FINISH"), ("not run", "NOT RUN")):
            if names := [each.name for each in review.outcomes if each.state == state]:
                print(f"{words}: {', '.join(names)}")
        if review.passed:
            print(f"All {len(review.outcomes)} experiments passed.")
