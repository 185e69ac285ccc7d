# A whole program, judged by what it prints. Only the inputs enter the sandbox.
prompt: Read numbers separated by white space, and print their median. If there are none, print "none".
language: javascript
tests:
  tolerance: 1e-9
  stdio:
    - { input: 3 1 2, output: 2 }
    - { input: "10 9\n100 2\n", output: 9.5 }
    - { input: "", output: none }
