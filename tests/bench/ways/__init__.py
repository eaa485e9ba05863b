"""The interfaces, ours and the peers', each behind the one class Way."""
