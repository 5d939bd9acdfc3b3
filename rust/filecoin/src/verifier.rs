//! bellperson's verdict on a proof, for the public inputs that Filecoin's crates derive.
//!
//! bellperson first tabulates 255 multiples of each input's point, which for a WindowPoSt takes
//! 38 processor seconds and 633 MB. So the inputs are summed here, and it is given a key for that sum.

use std::io::Read;

use anyhow::{ensure, Context, Result};
use bellperson::groth16::{prepare_verifying_key, verify_proof, Proof, VerifyingKey};
use blstrs::{Bls12, G1Affine, G1Projective, Scalar};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::node::Node;

const G1_BYTES: usize = G1Affine::uncompressed_size();
/// Three points of G1 and three of G2, before the count of inputs.
const HEAD_BYTES: usize = 9 * G1_BYTES;

/// The public inputs of each partition, without the constant one.
#[derive(Serialize, Deserialize)]
pub struct Statement(Vec<Vec<Node>>);

impl Statement {
    pub fn new(inputs: Vec<Vec<Scalar>>) -> Self {
        let plain = |inputs: Vec<Scalar>| inputs.into_iter().map(Node::from).collect();
        Self(inputs.into_iter().map(plain).collect())
    }

    pub(crate) fn inputs(&self) -> Vec<Vec<Scalar>> {
        let scalars = |inputs: &Vec<Node>| inputs.iter().map(|&input| input.into()).collect();
        self.0.iter().map(scalars).collect()
    }

    /// As `read_key` gives it.
    pub(crate) fn fitting_key(&self, key: &[u8]) -> Result<(VerifyingKey<Bls12>, Vec<G1Affine>)> {
        let (key, points) = read_key(key)?;
        let (found, needed) = (points.len(), self.0[0].len() + 1);
        ensure!(
            found == needed,
            "it is for {found} inputs, and the circuit has {needed}"
        );
        Ok((key, points))
    }

    /// `key` is a .vk file's bytes. An error is the key's fault.
    pub fn is_proved_by(&self, proofs: &[u8], key: &[u8]) -> Result<bool> {
        let (key, points) = self.fitting_key(key)?;
        let points: Vec<_> = points.into_iter().map(G1Projective::from).collect();
        let Ok(proofs) = Proof::<Bls12>::read_many(proofs, self.0.len()) else {
            return Ok(false);
        };
        let pairs = self.inputs().into_par_iter().zip(&proofs);
        let verdicts = pairs.map(|(scalars, proof)| {
            let sum = G1Affine::from(points[0] + G1Projective::multi_exp(&points[1..], &scalars));
            ensure!(
                bool::from(sum.is_torsion_free()),
                "an input's point is outside the group"
            );
            let for_sum = VerifyingKey {
                ic: vec![sum],
                ..key.clone()
            };
            Ok(verify_proof(&prepare_verifying_key(&for_sum), proof, &[])?)
        });
        verdicts.try_reduce(|| true, |all, one| Ok(all && one))
    }
}

/// The key without its inputs' points, and those points. They are on the curve; that they are in
/// the group would take seconds to check for each.
fn read_key(bytes: &[u8]) -> Result<(VerifyingKey<Bls12>, Vec<G1Affine>)> {
    const SHORT: &str = "it is cut short";
    let (head, rest) = bytes.split_at_checked(HEAD_BYTES).context(SHORT)?;
    let key = VerifyingKey::read(head.chain(&0u32.to_be_bytes()[..]))?;
    let (count, rest) = rest.split_first_chunk().context(SHORT)?;
    let points = rest.as_chunks::<G1_BYTES>().0;
    let points = points
        .get(..u32::from_be_bytes(*count) as usize)
        .context(SHORT)?;
    let points = points.iter().map(|point| {
        let point = G1Affine::from_uncompressed_unchecked(point).into_option();
        let point = point.filter(|point| point.is_on_curve().into());
        point.context("an input's point is not on the curve")
    });
    Ok((key, points.collect::<Result<_>>()?))
}
