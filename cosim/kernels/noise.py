"""Random numbers that a kernel draws a whole vector of at a time.

A stream is one 64-bit counter. Each vector takes a fresh key from it (SplitMix64), and element i is a hash of
i and that key, so there is no recurrence to keep the compiler from using the vector registers.
"""

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import inlined, kernel
from cosim.kernels.lanes import Floats

Stream = NDArray[np.uint64]
F, U32, U64 = np.float32, np.uint32, np.uint64


def new_stream(*seeds: int) -> Stream:
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64)


@inlined
def next_keys(stream: Stream) -> tuple[np.uint32, np.uint32]:
    stream[0] += U64(0x9E3779B97F4A7C15)
    z = (stream[0] ^ (stream[0] >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U64(27))) * U64(0x94D049BB133111EB)
    z ^= z >> U64(31)
    return U32(z), U32(z >> U64(32))


@inlined
def _bits(key: np.uint32, index: int) -> np.uint32:
    """MurmurHash3's 32-bit finaliser. Each cast keeps Numba from widening to 64 bits."""
    x = U32(key + U32(index) * U32(0x9E3779B9))
    x = U32(U32(x ^ (x >> U32(16))) * U32(0x85EBCA6B))
    x = U32(U32(x ^ (x >> U32(13))) * U32(0xC2B2AE35))
    return U32(x ^ (x >> U32(16)))


@inlined
def uniform(key: np.uint32, index: int) -> np.float32:
    """In [0, 1)."""
    return F(np.int32(_bits(key, index) >> U32(8))) * F(2.0**-24)


@inlined
def _radius(bits: np.uint32) -> np.float32:
    """sqrt(-2 ln u) for a uniform u from the top 31 bits, with the sign of the lowest. It reaches 6.66."""
    pattern = F((F(np.int32(bits >> U32(1))) + F(0.5)) * F(2.0**-31)).view(np.int32)
    # u = 2^exponent * m with m in [0.707, 1.414), and ln m = 2 atanh((m - 1) / (m + 1)).
    exponent = np.int32(np.int32(pattern - np.int32(0x3F3504F3)) >> np.int32(23))
    m = np.int32(pattern - np.int32(exponent << np.int32(23))).view(F)
    s = (m - F(1)) / (m + F(1))
    q = s * s
    square = F(exponent) * F(-2 * np.log(2)) - s * (F(4) + q * (F(4 / 3) + q * (F(4 / 5) + q * F(4 / 7))))
    radius = np.sqrt(square)
    return radius if bits & U32(1) else -radius


@kernel
def fill_gaussian(stream: Stream, noise: Floats) -> None:
    """Standard normal numbers by the Box-Muller transform. The length is even."""
    radius_key, angle_key = next_keys(stream)
    first, second = noise[: len(noise) // 2], noise[len(noise) // 2 :]
    for i in range(len(first)):
        radius = _radius(_bits(radius_key, i))
        # The radius has a sign, so half a turn is enough. These are the series of half that angle.
        t = F(np.int32(_bits(angle_key, i))) * F(np.pi / 4 * 2.0**-31)
        q = t * t
        sine = t * (F(1) + q * (F(-1 / 6) + q * (F(1 / 120) + q * F(-1 / 5040))))
        cosine = F(1) + q * (F(-1 / 2) + q * (F(1 / 24) + q * (F(-1 / 720) + q * F(1 / 40320))))
        first[i] = radius * (F(1) - F(2) * sine * sine)
        second[i] = radius * (F(2) * sine * cosine)


@kernel
def fill_rayleigh(stream: Stream, noise: Floats) -> None:
    """Ford and Jha's Eq. 2: a Rayleigh size with a random sign, whose deviation is sqrt(2)."""
    key, _ = next_keys(stream)
    for i in range(len(noise)):
        noise[i] = _radius(_bits(key, i))
