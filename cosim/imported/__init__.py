"""What users bring from other tools: trained networks and datasets. Nothing here unpickles."""
