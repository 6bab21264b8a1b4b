"""Patches the HTTP clients, so that each call to Claude and its reply are copied without changing what anybody else sees.

A patch wraps whatever method it finds and is never taken off, since a tracer or a test's hook may have wrapped it in turn. With
no capture running it passes every call straight on. The clients are not imported here, so their objects are typed as `Any`.
"""
