"""Networks on arrays with what real ones add: converters, noise, errors of programming, faults and drift."""
