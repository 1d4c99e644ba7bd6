"""Reads the evidence of who wrote what: agents' logs, sidecars and live capture's files.

`registry` describes every agent. Each agent's reader is the module or package of its name, and
`shared` holds the driver and whatever else the readers have in common.
"""
