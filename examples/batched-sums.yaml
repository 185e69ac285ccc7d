# Every role at once: the generator may read Python's manual and try code out, and a judge reads what passes.
id: batched-sums
entry_point: batched_sums
prompt: |
  Write batched_sums(numbers, size), which returns the sum of each group of `size`
  numbers in turn. Use the helper that itertools has for this in Python 3.13, and
  have it refuse a last group that is too short.

research: { allowed_domains: [docs.python.org], max_uses: 2 }
tools: [run_code]

tests:
  cases:
    - { args: [[1, 2, 3, 4], 2], returns: [3, 7] }
    - { args: [[], 3], returns: [] }
    - { args: [[1, 2, 3], 2], raises: ValueError }

rubric:
  criteria:
    - It leaves the grouping, and the check of the last group, to itertools.
