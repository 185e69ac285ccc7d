# A task with no tests. A judge scores the answer against the rubric.
id: explain-index
prompt: Explain to a junior developer what a database index is, in one paragraph.

rubric:
  criteria:
    - It says why an index makes some queries faster.
    - It names a cost of having one.
    - It gives a concrete example.
  min_score: 4
