"""The program that the candidate and the tests are forked from."""

from tillgreen_adapter.parent import main

main()
