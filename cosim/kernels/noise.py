"""Random numbers that a kernel draws a whole vector of at a time.

A stream is one 64-bit counter. Each vector takes a fresh key from it (SplitMix64), and element i is a hash of
i and that key, so there is no recurrence to keep the compiler from using the vector registers. The
work is cut into short passes, because a processor overlaps the iterations of a short loop only.
"""

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import inlined, kernel
from cosim.kernels.lanes import Floats

type Stream = NDArray[np.uint64]
F, U32, U64 = np.float32, np.uint32, np.uint64


def new_stream(*seeds: int) -> Stream:
    return np.asarray(np.random.SeedSequence(seeds).generate_state(1, U64), U64)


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
def _fill_integers(key: np.uint32, numbers: Floats) -> None:
    """Uniform in [-2^31, 2^31]."""
    for i in range(len(numbers)):
        numbers[i] = np.int32(_bits(key, i))


@inlined
def _fill_squares(key: np.uint32, numbers: Floats) -> None:
    """-2 ln u for a uniform u of 31 bits, with a random sign. Its root reaches 6.66."""
    _fill_integers(key, numbers)
    for i in range(len(numbers)):
        pattern = F(abs(numbers[i]) + F(0.5)).view(np.int32)
        # u = 2^(exponent - 31) m with m in [0.707, 1.414), and ln m = 2 atanh((m - 1) / (m + 1)).
        offset = np.int32(pattern - np.int32(0x3F3504F3 + (31 << 23)))
        exponent = np.int32(offset >> np.int32(23))
        m = np.int32(np.int32(offset & np.int32(0x7FFFFF)) + np.int32(0x3F3504F3)).view(F)
        s = (m - F(1)) / (m + F(1))
        q = s * s
        square = F(exponent) * F(-2 * np.log(2)) - s * (F(4) + q * (F(4 / 3) + q * (F(4 / 5) + q * F(4 / 7))))
        numbers[i] = np.copysign(square, numbers[i])


@inlined
def _signed_root(square: np.float32) -> np.float32:
    return np.copysign(np.sqrt(abs(square)), square)


@kernel
def fill_gaussian(stream: Stream, noise: Floats) -> None:
    """Standard normal numbers by the Box-Muller transform. The length is even."""
    radius_key, angle_key = next_keys(stream)
    first, second = noise[: len(noise) // 2], noise[len(noise) // 2 :]
    _fill_squares(radius_key, first)
    _fill_integers(angle_key, second)
    for i in range(len(first)):
        # The radius has a sign, so half a turn is enough. Both polynomials are within 2e-6 on it.
        radius, t = _signed_root(first[i]), second[i] * F(2.0**-31)
        q = t * t
        first[i] = radius * (
            F(1.0) + q * (F(-1.2336982) + q * (F(0.2536507) + q * (F(-0.0208106) + q * F(0.0008582))))
        )
        second[i] = radius * t * (F(1.5707951) + q * (F(-0.6459258) + q * (F(0.0795003) + q * F(-0.0043708))))


@kernel
def fill_rayleigh(stream: Stream, noise: Floats) -> None:
    """Ford and Jha's Eq. 2: a Rayleigh size with a random sign, whose deviation is sqrt(2)."""
    key, _ = next_keys(stream)
    _fill_squares(key, noise)
    for i in range(len(noise)):
        noise[i] = _signed_root(noise[i])
