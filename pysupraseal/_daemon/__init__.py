"""The service that Curio knows as cuzk. It needs the extra `daemon`.

`server` listens and drains. `service` has the eight calls, `jobs` decides who waits for what, and
`proving` hands them to an engine or a cluster. `lookout` keeps `readiness` true. All of them run on
one event loop, so they need no locks; whatever can block goes through `in_thread`.
"""
