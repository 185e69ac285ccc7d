"""Runs Python candidates and their tests: in separate processes, which seals a pass, or in one.

Everything in the candidate's process is at the candidate's mercy, and no sealed pass depends
on it behaving. The rules that keep one honest are those applied in the tests' process to what
arrives over the wire: see codec, shapes, errors, stand_ins and tests_peer.
"""
