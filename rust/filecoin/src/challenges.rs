//! Where a PoRep's challenges come from.

use anyhow::Result;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::PoRepConfig;
use serde::Deserialize;
use storage_proofs_porep::stacked::{Challenges, PublicParams};

use crate::sectors::Shape;

#[derive(Clone, Copy, Deserialize)]
pub enum Draw {
    AsTheNetwork,
    /// Whatever the proof type says. A sparse sector can then stand in for a non-interactive
    /// PoRep's, with the same work. The network would refuse its proof, so only tests choose this.
    FromTheSeed,
}

impl Draw {
    pub fn layout<Tree: Shape>(self, config: &PoRepConfig) -> Result<PublicParams<Tree>> {
        let mut layout = public_params::<Tree>(config)?;
        if let Self::FromTheSeed = self {
            let count = layout.challenges.num_challenges_per_partition();
            layout.challenges = Challenges::new_interactive(count);
        }
        Ok(layout)
    }
}
