"""Results as people and programs read them: terminal text, JSON, plots and saved files."""
