# A draft of several files, tested by a command. The two share a process, so a pass is shared and not sealed.
prompt: |
  Write a package called inventory. Its module errors defines the exception OutOfStock. Its module stock defines the
  class Stock, with add(item, count), remove(item, count) and count(item). Removing more than there is raises
  OutOfStock and changes nothing.
writes: [inventory/]
tests:
  command: python -m pytest
  files: inventory
