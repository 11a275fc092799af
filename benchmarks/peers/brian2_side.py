"""The abstract spiking network in Brian2's C++ standalone mode, in float32, with a time step of one slot."""

import sys
from pathlib import Path

import brian2 as b2
import numpy as np

b2.BrianLogger.suppress_hierarchy("brian2.codegen")  # it cannot see that a maximum has no order
job, answer = np.load(sys.argv[1]), Path(sys.argv[2])
b2.set_device("cpp_standalone", directory=str(answer.with_name("build")))
b2.prefs.core.default_float_dtype = np.float32
b2.prefs.devices.cpp_standalone.extra_make_args_unix = ["-j2"]
b2.defaultclock.dt = slot = b2.ms
(neurons, rows), slots = job["weights"].shape, len(job["spiking"])
numbers = {
    name: float(job[name]) for name in ("potentiation", "depression", "off", "threshold", "span", "rise")
}

when, where = np.nonzero(job["spiking"])
inputs = b2.SpikeGeneratorGroup(rows, where, when * slot, sorted=True)
inputs.variables.add_array("spiked", rows, dtype=np.int32, values=np.full(rows, -1))

# `lead` is how long ago, in reads, the earliest neuron reached its threshold.
arbiter = b2.NeuronGroup(1, "lead : 1\nfired : 1\nkept : 1\nlistening : 1")
arbiter.run_regularly("kept = 1 - fired\nlistening = kept * detected(t)\nfired = 0\nlead = 0", when="start")
outputs = b2.NeuronGroup(
    neurons,
    """
    charge : 1
    current : 1
    limit : 1
    since : 1
    lead : 1 (linked)
    kept : 1 (linked)
    listening : 1 (linked)
    """,
    threshold="since > 0 and since == lead",
    reset="limit += rise * (threshold * span - limit)",
    events={"crossing": "since > 0"},
)
for name in ("lead", "kept", "listening"):
    setattr(outputs, name, b2.linked_var(arbiter, name))
outputs.limit = numbers["threshold"]
integrate = """
    charge = charge * kept + current * listening
    since = listening * (charge - limit) / (current + 1e-20)
    current = 0
"""
outputs.run_regularly(integrate, when="after_synapses", order=0)
outputs.set_event_schedule("crossing", when="after_synapses", order=1)
race = b2.Synapses(
    outputs,
    arbiter,
    on_pre="lead_post = clip(since_pre, lead_post, 1e30)\nfired_post = 1",
    on_event="crossing",
)
race.connect()
race.pre.when, race.pre.order = "after_synapses", 2
outputs.set_event_schedule("spike", when="after_synapses", order=3)

stamps = b2.Synapses(inputs, inputs, on_pre="spiked_post = t_in_timesteps")
stamps.connect(j="i")
learning = {
    "potentiate": "w += potentiation * (1 - w) * int(spiked_pre == t_in_timesteps)",
    "depress": "w -= depression * (w - off) * int(spiked_pre == t_in_timesteps)",
}
synapses = b2.Synapses(
    inputs, outputs, "w : 1", on_pre="current_post += w", on_post=learning, delay={"depress": slot}
)
synapses.connect()
synapses.w = job["weights"].T.ravel()
synapses.potentiate.when = synapses.depress.when = "before_resets"

fires = b2.SpikeMonitor(outputs, when="resets")
b2.run(slots * slot, namespace=numbers | {"detected": b2.TimedArray(job["detected"].astype(float), dt=slot)})
seconds = [b2.device._last_run_time]  # the loop over the slots alone
for _ in range(2):
    b2.device.run()
    seconds.append(b2.device._last_run_time)
winners = np.full(slots, -1)
winners[np.rint(fires.t / slot).astype(int)] = fires.i
np.savez(answer, seconds=min(seconds), winners=winners)
