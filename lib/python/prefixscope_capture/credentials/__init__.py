"""Keeps a call's own credentials out of the log.

Each file is a port of the file with the same name in `lib/credentials`, which explains the rules. Change both together:
`test/python/capture/parity.test.ts` runs them on the same calls. A secret inside a prompt is content and is left alone.

The patterns use `re.ASCII` and `\\Z`, so that `\\w`, `\\d`, `\\b` and the end of a text mean what they do in JavaScript.
"""
