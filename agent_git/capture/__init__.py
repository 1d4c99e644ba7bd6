"""Live capture: what agents' hooks see that their logs do not show."""
