"""From ngspice runs to the tables that the kernels use, and back to ngspice for the audit."""
