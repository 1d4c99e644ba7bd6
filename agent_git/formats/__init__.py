"""Formats that several agents or tools share: Agent Trace, peers' notes, patches and shell."""
