"""Lets ordinary esper processors run in a schedule."""
