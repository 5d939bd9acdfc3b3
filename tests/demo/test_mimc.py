from pysupraseal import MODULUS, from_scalars
from pysupraseal._tools.demo.mimc import ROUNDS, preimage_circuit, round_constant


def test_the_circuit_is_satisfied_and_its_input_is_the_hash():
    left, right = 3, 4
    for index in range(ROUNDS):
        left, right = (right + (left + round_constant(index)) ** 3) % MODULUS, left
    assignment = preimage_circuit((3, 4)).assignment()
    assert assignment.public_inputs == [left]
    a, b, c = map(from_scalars, (assignment.a, assignment.b, assignment.c))
    assert [x * y % MODULUS for x, y in zip(a, b, strict=True)] == c
