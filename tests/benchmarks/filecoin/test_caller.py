"""What the stand-in for filecoin-proofs-api adds to a 32 GiB C2, in time and in memory.

Its daemon here answers as soon as the whole request has arrived.
"""

import base64
import json
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
import pytest

from pysupraseal._daemon.schema import SERVICE, SIZE_LIMITS, message_types
from pysupraseal._daemon.wire import parse_prove
from pysupraseal.filecoin import Kind, _samples
from pysupraseal.filecoin._request import UnhashedRequest
from support.filecoin import seeded_program
from support.programs import output_of

ROUNDS = 5


@contextmanager
def answering(address, proof):
    """Gives a list that holds the last request."""
    requests = []
    reply = message_types("Prove")[1](result={"status": "COMPLETED", "proof": proof})

    def prove(request, _):
        requests[:] = [request]
        return reply.SerializeToString()

    calls = {"Prove": grpc.unary_unary_rpc_method_handler(prove)}
    handler = grpc.method_handlers_generic_handler(SERVICE.full_name, calls)
    server = grpc.server(ThreadPoolExecutor(1), [handler], options=SIZE_LIMITS)
    server.add_insecure_port(address)
    server.start()
    try:
        yield requests
    finally:
        server.stop(None)


@pytest.mark.parametrize(("registered_proof", "proof_bytes"), [(8, 1920), (18, 23_092)])
def test_the_caller(benchmark, registered_proof, proof_bytes):
    proof, calls = os.urandom(proof_bytes), []
    with seeded_program(), TemporaryDirectory() as scratch:
        sample = _samples.Sample(Kind.POREP, registered_proof, is_sealed=False)
        file = _samples.seal(sample)["vanilla_proof"]
        output, address = Path(scratch, "c1.json"), f"unix://{scratch}/sock"
        output.write_bytes(base64.b64decode(json.loads(file)["Phase1Out"]))
        settings = os.environ | {"PYSUPRASEAL_DAEMON": address, "PYSUPRASEAL_FALLBACK": "0"}

        def call():
            calls.append(json.loads(output_of("seal-caller", output, env=settings)))

        with answering(address, proof) as requests:
            benchmark.pedantic(call, rounds=ROUNDS)
        packed = parse_prove(requests[0]).vanilla_proof
        sent, of_json = (UnhashedRequest.porep(each, miner_id=1000) for each in (packed, file))

    benchmark.extra_info.update(
        call_seconds=statistics.median(each["seconds"] for each in calls),
        peak_bytes=max(each["peak_bytes"] for each in calls),
        payload_bytes=len(packed),
    )
    print(benchmark.extra_info)
    assert {each["proof"] for each in calls} == {proof.hex()}
    is_the_same = vars(sent) == vars(of_json)  # pytest would try to show megabytes
    assert is_the_same
