"""The program that the candidate and the tests are forked from."""

import gc

# Nothing that is imported here becomes garbage. Each child collects again.
gc.disable()

from tillgreen_adapter.parent import main  # noqa: E402

main()
