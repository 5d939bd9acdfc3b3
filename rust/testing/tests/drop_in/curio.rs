//! The Curio variant, called as Curio's bellperson and cuzk call it.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::thread;

use anyhow::Result;
use bellperson::groth16::Proof;
use blstrs::{Bls12, G1Affine, G2Affine, Scalar};
use supraseal_c2_curio::{
    alloc_gpu_mutex, drop_pending_proof, finish_groth16_proof, free_gpu_mutex,
    generate_groth16_proof, start_groth16_proof, SRS,
};
use testing::{Setup, Shape, TestCircuit, Witness};

use crate::assert_panics;

const SHAPE: Shape = Shape::Chain(1000);
const ANY_GPU: i32 = -1;

// cuzk declares these itself, with no link directive.
extern "C" {
    fn cudaHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: c_uint) -> c_int;
    fn cudaFreeHost(memory: *mut c_void) -> c_int;
}

/// A batch of witnesses with their r and s.
struct Job {
    circuits: Vec<TestCircuit>,
    witnesses: Vec<Witness>,
    r: Vec<Scalar>,
    s: Vec<Scalar>,
}

/// Calls a function with the 17 arguments that describe a job, and then the rest.
macro_rules! call {
    ($function:ident, $job:expr, $($rest:expr),+) => {{
        let first = &$job.witnesses[0];
        $function(
            &$job.pointers(|witness| &witness.abc[0]),
            &$job.pointers(|witness| &witness.abc[1]),
            &$job.pointers(|witness| &witness.abc[2]),
            first.abc[0].len(),
            &$job.pointers(|witness| &witness.inputs),
            &$job.pointers(|witness| &witness.aux),
            first.inputs.len(),
            first.aux.len(),
            &first.a_aux.words,
            &first.b_input.words,
            &first.b_aux.words,
            first.a_aux.set_bits(),
            first.b_input.set_bits(),
            first.b_aux.set_bits(),
            $job.circuits.len(),
            &$job.r,
            &$job.s,
            $($rest),+
        )
    }};
}

impl Job {
    fn new(shape: Shape, seeds: &[u64]) -> Result<Self> {
        let circuits: Vec<_> = seeds.iter().map(|&seed| shape.with_seed(seed)).collect();
        let witnesses = circuits
            .iter()
            .copied()
            .map(Witness::of)
            .collect::<Result<_, _>>()?;
        let (r, s) = circuits.iter().map(TestCircuit::blinding).unzip();
        Ok(Self {
            circuits,
            witnesses,
            r,
            s,
        })
    }

    fn pointers(&self, values: fn(&Witness) -> &[Scalar]) -> Vec<*const Scalar> {
        self.witnesses
            .iter()
            .map(|witness| values(witness).as_ptr())
            .collect()
    }

    fn prove(&self, srs: &SRS, mutex: *mut c_void, gpu: i32) -> Vec<Proof<Bls12>> {
        let mut proofs = blank_proofs(self.circuits.len());
        call!(generate_groth16_proof, self, &mut proofs, srs, mutex, gpu);
        proofs
    }

    /// Frees a, b, c, r and s as soon as it may, as cuzk does.
    fn start(&mut self, srs: &SRS, mutex: *mut c_void) -> *mut c_void {
        let handle = call!(start_groth16_proof, self, srs, mutex, 0);
        let rows = self
            .witnesses
            .iter_mut()
            .flat_map(|witness| &mut witness.abc);
        for values in rows.chain([&mut self.r, &mut self.s]) {
            values.fill(Scalar::from(7));
            *values = Vec::new();
        }
        handle
    }

    fn finish(&self, handle: *mut c_void) -> Vec<Proof<Bls12>> {
        let mut proofs = blank_proofs(self.circuits.len());
        finish_groth16_proof(handle, &mut proofs);
        proofs
    }

    fn assert_native(&self, setup: &Setup, proofs: &[Proof<Bls12>]) -> Result<()> {
        for (index, &circuit) in self.circuits.iter().enumerate() {
            assert!(setup.accepts(circuit, &proofs[index])?);
            assert_eq!(proofs[index], setup.prove_natively(circuit, 1)?[0].proof);
        }
        Ok(())
    }
}

fn blank_proofs(count: usize) -> Vec<Proof<Bls12>> {
    let (g1, g2) = (G1Affine::default(), G2Affine::default());
    vec![
        Proof {
            a: g1,
            b: g2,
            c: g1
        };
        count
    ]
}

fn open(shape: Shape) -> Result<(Setup, SRS)> {
    let setup = Setup::new(shape)?;
    let srs = SRS::try_new(setup.path.clone(), false)?;
    Ok((setup, srs))
}

#[test]
fn one_call_proves_a_batch() -> Result<()> {
    let shape = Shape::Sha256(55);
    let (setup, srs) = open(shape)?;
    let job = Job::new(shape, &[1, 2])?;
    job.assert_native(&setup, &job.prove(&srs, null_mut(), ANY_GPU))
}

#[test]
fn handles_finish_in_any_order_after_their_srs_and_mutex_are_gone() -> Result<()> {
    let (setup, srs) = open(SHAPE)?;
    let mutex = alloc_gpu_mutex();
    let (mut early, mut late) = (Job::new(SHAPE, &[1, 2])?, Job::new(SHAPE, &[3])?);
    let handles = (early.start(&srs, mutex), late.start(&srs, mutex));
    drop(srs);
    unsafe { free_gpu_mutex(mutex) };

    late.assert_native(&setup, &late.finish(handles.1))?;
    early.assert_native(&setup, &early.finish(handles.0))
}

#[test]
fn workers_share_a_mutex_and_finish_on_other_threads() -> Result<()> {
    let (setup, srs) = open(SHAPE)?;
    // Raw pointers cannot cross threads, so cuzk too passes them as integers.
    let mutex = alloc_gpu_mutex() as usize;
    let workers = [1, 2, 3, 4].map(|seed| {
        let srs = srs.clone();
        thread::spawn(move || -> Result<_> {
            let mut job = Job::new(SHAPE, &[seed])?;
            let handle = job.start(&srs, mutex as _) as usize;
            Ok((job, handle))
        })
    });
    for worker in workers {
        let (job, handle) = worker.join().expect("the worker panicked")?;
        job.assert_native(&setup, &job.finish(handle as _))?;
    }
    unsafe { free_gpu_mutex(mutex as _) };
    Ok(())
}

#[test]
fn a_dropped_handle_is_gone_and_leaves_the_mutex_free() -> Result<()> {
    let (setup, srs) = open(SHAPE)?;
    let mutex = alloc_gpu_mutex();
    let mut abandoned = Job::new(SHAPE, &[1])?;
    let handle = abandoned.start(&srs, mutex);
    unsafe { drop_pending_proof(handle) };
    assert_panics(&["not pending"], || abandoned.finish(handle));

    let job = Job::new(SHAPE, &[2])?;
    let proofs = job.prove(&srs, mutex, 0);
    unsafe { free_gpu_mutex(mutex) };
    job.assert_native(&setup, &proofs)
}

#[test]
fn a_handle_survives_a_short_output_and_finishes_once() -> Result<()> {
    let (setup, srs) = open(SHAPE)?;
    let mut job = Job::new(SHAPE, &[1, 2])?;
    let handle = job.start(&srs, null_mut());
    assert_panics(&["proofs has length 1", "circuits is 2"], || {
        finish_groth16_proof(handle, &mut blank_proofs(1))
    });
    job.assert_native(&setup, &job.finish(handle))?;
    assert_panics(&["not pending"], || job.finish(handle));
    Ok(())
}

#[test]
fn dropping_a_consumed_handle_spares_a_newer_one() -> Result<()> {
    let (setup, srs) = open(SHAPE)?;
    let (mut older, mut newer) = (Job::new(SHAPE, &[1])?, Job::new(SHAPE, &[2])?);
    let consumed = older.start(&srs, null_mut());
    older.finish(consumed);
    let pending = newer.start(&srs, null_mut());
    unsafe { drop_pending_proof(consumed) };
    newer.assert_native(&setup, &newer.finish(pending))
}

#[test]
fn a_clone_outlives_eviction_and_its_original() -> Result<()> {
    let setup = Setup::new(SHAPE)?;
    let original = SRS::try_new(setup.path.clone(), true)?;
    let clone = original.clone();
    original.evict();
    drop(original);
    let job = Job::new(SHAPE, &[1])?;
    job.assert_native(&setup, &job.prove(&clone, null_mut(), ANY_GPU))
}

#[test]
fn bad_arguments_panic_with_their_cause() -> Result<()> {
    let (_setup, srs) = open(SHAPE)?;
    let prove_damaged = |damage: fn(&mut Job)| {
        let mut job = Job::new(SHAPE, &[1, 2]).expect("the circuit synthesizes");
        damage(&mut job);
        job.prove(&srs, null_mut(), ANY_GPU)
    };
    assert_panics(&["r has length 1"], || {
        prove_damaged(|job| job.r.truncate(1))
    });
    assert_panics(&["s has length 0"], || prove_damaged(|job| job.s.clear()));
    assert_panics(&["a has length 1"], || {
        prove_damaged(|job| job.witnesses.truncate(1))
    });
    assert_panics(&["a_aux bitmap has 64 bits for 1001"], || {
        prove_damaged(|job| job.witnesses[0].a_aux.words.truncate(1))
    });
    assert_panics(&["b_input bitmap has 0 bits for 2"], || {
        prove_damaged(|job| job.witnesses[0].b_input.words.clear())
    });

    let job = Job::new(SHAPE, &[1])?;
    assert_panics(&["proof must be 384 bytes"], || {
        call!(
            generate_groth16_proof,
            job,
            &mut [[0u64; 24]],
            &srs,
            null_mut(),
            0
        )
    });
    assert_panics(&["SRS"], || {
        job.prove(&SRS::default().clone(), null_mut(), 0)
    });
    assert_panics(&["999"], || job.prove(&srs, null_mut(), 999));
    Ok(())
}

#[test]
fn the_cuda_runtime_is_linked() {
    const INSUFFICIENT_DRIVER: c_int = 35;
    const NO_DEVICE: c_int = 100;
    const BYTES: usize = 1 << 20;

    let mut memory = null_mut();
    let status = unsafe { cudaHostAlloc(&mut memory, BYTES, 0) };
    let on_cpu = std::env::var("PYSUPRASEAL_BACKEND").is_ok_and(|name| name == "cpu");
    if on_cpu && [INSUFFICIENT_DRIVER, NO_DEVICE].contains(&status) {
        assert_eq!(unsafe { cudaFreeHost(null_mut()) }, status);
        return;
    }
    assert_eq!(status, 0);
    unsafe { memory.write_bytes(0xff, BYTES) };
    assert_eq!(unsafe { cudaFreeHost(memory) }, 0);
}
