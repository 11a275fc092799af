"""Times the spiking network's training: `python benchmarks/spiking.py`. It needs Fashion-MNIST."""

import cosim
from cosim.experiments.spiking import run_spiking
from cosim.locations import studies
from cosim.session import Session

# The neurons, the fidelity, the images and the goal in seconds. More neurons keep the devices of 400.
RUNS = (
    (10, "calibrated", 60_000, 30),
    (400, "calibrated", 60_000, 300),
    (400, "abstract", 6000, None),
    (1600, "abstract", 6000, None),
    (6400, "abstract", 6000, None),
)


def main() -> None:
    for neurons, fidelity, images, goal in RUNS:
        settings = {"wide.neurons": neurons, "held_out.fidelity": fidelity, "held_out.limit": images}
        design = cosim.load(studies()["munoz_martin"], settings | {"held_out.test_limit": 100})
        seconds = run_spiking(design.blocks["held_out"], Session(audit=False)).measures["train_seconds"]
        each = seconds / (images * 2 * design.blocks["wide"].pairs)
        wanted = f", goal {goal} s" if goal else ""
        run = f"{neurons} neurons, {fidelity}, {images:,} images"
        print(f"{run}: {seconds:.2f} s{wanted}, {each * 1e6:.2f} us a slot")


if __name__ == "__main__":
    main()
