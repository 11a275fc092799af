"""A co-simulator for memristive neural hardware."""
