"""From users' files to examples, splits and clusters."""
