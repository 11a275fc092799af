"""The public Python interface. Each function imports what it needs, so `import cosim` is instant."""
