# A package from pip. It is installed once, into an image, before any draft runs.
prompt: Write latest(versions), which returns the highest of some semantic versions. Use the semver package.
entry_point: latest
packages: [semver==3.0.4]
tests:
  cases:
    - { args: [["1.9.0", "1.10.0"]], returns: 1.10.0 }
    - { args: [["2.0.0-rc.1", "2.0.0"]], returns: 2.0.0 }
