"""The commands that give a running daemon something to do."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from pysupraseal._cli.calling import ADDRESS_HELP, PATIENCE_SECONDS, calling, needing_the_extra
from pysupraseal._cli.options import ConfigOption, JsonOption, ProofOption, refuse_overwriting
from pysupraseal._cli.output import activity, format_seconds, report
from pysupraseal._core.file_kinds import naming_mistakes
from pysupraseal._system.files import writing
from pysupraseal.errors import ArgumentError, Error
from pysupraseal.filecoin import RequestError
from pysupraseal.filecoin._messages import load_json, read_payload

AddressOption = Annotated[
    str | None, typer.Option("--address", metavar="ADDRESS", help=ADDRESS_HELP)
]

_STAGES = {
    "queue_wait_ms": "Waiting",
    "srs_load_ms": "Preparing",
    "synthesis_ms": "Witnesses",
    "gpu_compute_ms": "Proving",
    "total_ms": "In all",
}


def submit(
    file: Annotated[Path, typer.Argument(help="A SubmitProofRequest as JSON.")],
    output: ProofOption = None,
    wait: Annotated[
        bool, typer.Option(help="Wait for the proof, or only show the job's id.")
    ] = True,
    address: AddressOption = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a running daemon prove a request."""
    if output and not wait:
        raise ArgumentError("--output needs the proof, so it cannot go with --no-wait")
    refuse_overwriting([file], [output] if output else [])
    message = _read_message(file)
    with ExitStack() as stack:
        client = stack.enter_context(calling(address, config_file))
        if not wait:
            reply = client.call("SubmitProof", None, message)
            rows = {"Job": reply["job_id"], "Jobs before it": str(reply["queue_position"])}
            report(as_json, reply, rows)
            return
        # Opened now, so that a wrong folder does not cost a proof.
        sink = stack.enter_context(writing(output)) if output else None
        stack.enter_context(activity()).step("Waiting for the daemon")
        result = client.call("Prove", submit=message)["result"]
        if result["status"] != "COMPLETED":
            ending = f"job {result['job_id']!r} ended as {result['status']}"
            raise Error(f"{ending}: {result['error_message']}")
        proof = result["proof"]
        if sink:
            sink.write(proof)
    rows = {
        "Job": result["job_id"],
        **{label: format_seconds(result[key] / 1000) for key, label in _STAGES.items()},
        "Proof": f"{output}, {len(proof)} bytes" if output else proof.hex(),
    }
    facts = {key: result[key] for key in ("job_id", *_STAGES)}
    report(as_json, facts | {"proof": proof.hex()}, rows)


def cancel(
    job: Annotated[str, typer.Argument(help="Its id, as `status` shows it.")],
    address: AddressOption = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cancel a job of a running daemon. Exits with 1 if it had already ended."""
    with calling(address, config_file) as client:
        reply = client.call("CancelProof", PATIENCE_SECONDS, job_id=_as_text(job))
    verdict = "is cancelled" if reply["was_running"] else "had already ended"
    report(as_json, reply, {"Job": f"{job} {verdict}"})
    if not reply["was_running"]:
        raise typer.Exit(1)


def preload(
    circuit: Annotated[str, typer.Argument(help="Such as porep-32g, snap-32g or wpost-32g.")],
    address: AddressOption = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a running daemon load a circuit's parameters now."""
    with calling(address, config_file) as client, activity() as shown:
        shown.step("Loading")
        reply = client.call("PreloadSRS", circuit_id=_as_text(circuit))
    spent = format_seconds(reply["load_time_ms"] / 1000)
    verdict = "was loaded already" if reply["already_loaded"] else f"loaded in {spent}"
    report(as_json, reply, {"Parameters": f"{circuit} {verdict}"})


def _as_text(argument: str) -> str:
    """A shell can pass bytes that are not UTF-8, and protobuf cannot."""
    return argument.encode(errors="backslashreplace").decode()


def _read_message(file: Path) -> Any:
    with needing_the_extra():
        from google.protobuf.json_format import ParseDict, ParseError

        from pysupraseal._daemon.schema import message_types

    raw = read_payload(file)
    with naming_mistakes(file, RequestError):
        try:
            if not isinstance(document := load_json(raw), dict):
                raise ParseError("it is not a JSON object")
            return ParseDict(document, message_types("SubmitProof")[0]())
        except (ParseError, RequestError) as error:
            cause = str(error).splitlines()[0]
            raise RequestError(f"{file} is no SubmitProofRequest: {cause:.300}") from None
