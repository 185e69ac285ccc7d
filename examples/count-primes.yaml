# A compiled language. The first run builds the Go image.
prompt: Read a number n of up to 20,000,000, and print how many primes there are up to and including n.
language: go
limits: { timeout: 2s, memory: 128m }
tests:
  stdio:
    - { input: 1, output: 0 }
    - { input: 13, output: 6 }
    - { input: 20000000, output: 1270607 }
