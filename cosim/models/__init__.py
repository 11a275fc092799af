"""Device and transistor models, as SPICE text that is safe to run."""
