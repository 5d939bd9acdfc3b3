"""Arithmetic on long vectors of scalars, in blocks on every processor."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pysupraseal._core.layout import Limbs
from pysupraseal._core.scalars import MODULUS, decode, encode, root_of_unity, to_scalars
from pysupraseal._native import fr
from pysupraseal._system.host import processor_count

T = TypeVar("T")

BLOCK = 1 << 16  # a multiple of 64, so that a block's bitmap starts on a word


def _map_blocks(work: Callable[[slice], T], count: int) -> list[T]:
    blocks = [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]
    if len(blocks) <= 1:
        return list(map(work, blocks))
    with ThreadPoolExecutor(processor_count()) as pool:
        return list(pool.map(work, blocks))


def fill(out: Limbs, seed: int, wide: float, small: Sequence[int]) -> Limbs:
    """A `wide` share of the values is full-width; the rest is drawn evenly from `small`."""
    choices = to_scalars(small)
    _map_blocks(lambda rows: fr.fill(out[rows], rows.start, seed, wide, choices), len(out))
    return out


def multiply(out: Limbs, a: Limbs, b: Limbs) -> Limbs:
    _map_blocks(lambda rows: fr.multiply(out[rows], a[rows], b[rows]), len(out))
    return out


def scale(values: Limbs, factor: int) -> None:
    _map_blocks(lambda rows: fr.scale(values[rows], encode(factor)), len(values))


def powers(out: Limbs, first: int, ratio: int) -> None:
    """out[i] = first * ratio^i."""
    out[:1], done = to_scalars([first]), 1
    while done < len(out):
        following = out[done : 2 * done]
        following[:] = out[: len(following)]
        scale(following, pow(ratio, done, MODULUS))
        done *= 2


def evaluate(coefficients: Limbs, x: int, mask: Limbs | None = None) -> int:
    """The value at x of the polynomial made of the coefficients whose bit is set in `mask`."""

    def work(rows: slice) -> tuple[bytes, int]:
        words = None if mask is None else mask[rows.start // 64 :]
        return fr.evaluate(coefficients[rows], words, encode(x))

    total = 0
    for value, count in reversed(_map_blocks(work, len(coefficients))):
        total = (total * pow(x, count, MODULUS) + decode(value)) % MODULUS
    return total


def interpolate(values: Limbs, domain: int, x: int) -> int:
    """The value at x, outside the domain, of the polynomial with these values and then zeros.

    By the barycentric formula, that is (x^n - 1) / n times the sum of values[i] / (x / w^i - 1).
    """
    ratio = pow(root_of_unity(domain), -1, MODULUS)

    def work(rows: slice) -> int:
        first = x * pow(ratio, rows.start, MODULUS)
        top, bottom = fr.sum_fractions(values[rows], encode(first), encode(ratio))
        return decode(top) * pow(decode(bottom), -1, MODULUS)

    total = sum(_map_blocks(work, len(values)))
    return total * (pow(x, domain, MODULUS) - 1) * pow(domain, -1, MODULUS) % MODULUS
