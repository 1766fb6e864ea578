"""From predictions to figures, and from figures to something a person can read."""
