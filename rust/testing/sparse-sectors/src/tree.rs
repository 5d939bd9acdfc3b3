//! Merkle trees over a few runs of equal leaves, which cost a few hashes for each run and level.

use std::collections::BTreeMap;

use filecoin_hashers::{Domain, HashFunction, Hasher, PoseidonArity};
use filecoin_proofs::{DefaultTreeDomain, DefaultTreeHasher, MerkleProof, MerkleTreeTrait};
use rand::rngs::StdRng;
use rand::Rng;

pub trait Shape: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher> {}
impl<Tree: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher>> Shape for Tree {}

type Node<Tree> = <<Tree as MerkleTreeTrait>::Hasher as Hasher>::Domain;
pub type Opening<Tree> = MerkleProof<
    <Tree as MerkleTreeTrait>::Hasher,
    <Tree as MerkleTreeTrait>::Arity,
    <Tree as MerkleTreeTrait>::SubTreeArity,
    <Tree as MerkleTreeTrait>::TopTreeArity,
>;

/// Each value holds from its index to the next one's. The first is at 0.
pub struct Runs<Value>(pub BTreeMap<usize, Value>);

impl<Value: Domain> Runs<Value> {
    pub fn random(length: usize, random: &mut StdRng) -> Self {
        let starts = [0, 1, 2, 3].map(|run| run.min(1) * random.gen_range(0..length));
        Self(starts.map(|start| (start, Value::random(random))).into())
    }

    pub fn at(&self, index: usize) -> Value {
        let (_, value) = self.0.range(..=index).next_back().expect("one is at 0");
        *value
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.0.insert(index + 1, self.at(index + 1));
        self.0.insert(index, value);
    }
}

pub struct SparseTree<Tree: MerkleTreeTrait> {
    /// From the leaves to the root.
    levels: Vec<Runs<Node<Tree>>>,
    arities: Vec<usize>,
}

impl<Tree: MerkleTreeTrait> SparseTree<Tree> {
    pub fn new(length: usize, leaves: Runs<Node<Tree>>) -> Self {
        let (arities, mut levels) = (arities::<Tree>(length), vec![leaves]);
        for (height, &arity) in arities.iter().enumerate() {
            let below = &levels[height];
            let mut above = BTreeMap::new();
            for start in below.0.keys() {
                for index in [start / arity, start.div_ceil(arity)] {
                    above.entry(index).or_insert_with(|| {
                        let children = (0..arity).map(|child| below.at(index * arity + child));
                        parent::<_, <Tree::Hasher as Hasher>::Function>(children.collect(), height)
                    });
                }
            }
            levels.push(Runs(above));
        }
        Self { levels, arities }
    }

    pub fn node(&self, height: usize, index: usize) -> Node<Tree> {
        self.levels[height].at(index)
    }

    pub fn root(&self) -> Node<Tree> {
        self.node(self.arities.len(), 0)
    }

    pub fn open(&self, leaf: usize) -> Opening<Tree> {
        let (mut path, mut index) = (vec![], leaf);
        for (height, &arity) in self.arities.iter().enumerate() {
            let place = index % arity;
            let siblings = (index - place..).take(arity).filter(|&each| each != index);
            path.push((siblings.map(|at| self.node(height, at)).collect(), place));
            index /= arity;
        }
        MerkleProof::from_parts(self.node(0, leaf), self.root(), path)
    }
}

pub fn comm_r(comm_c: DefaultTreeDomain, comm_r_last: DefaultTreeDomain) -> DefaultTreeDomain {
    <DefaultTreeHasher as Hasher>::Function::hash2(&comm_c, &comm_r_last)
}

fn parent<Value: Domain, Hash: HashFunction<Value>>(children: Vec<Value>, height: usize) -> Value {
    Hash::default().multi_node(&children, height)
}

fn arities<Tree: MerkleTreeTrait>(leaves: usize) -> Vec<usize> {
    fn number<Arity: PoseidonArity>() -> usize {
        Arity::to_usize()
    }
    let mut upper = vec![
        number::<Tree::SubTreeArity>(),
        number::<Tree::TopTreeArity>(),
    ];
    upper.retain(|&arity| arity > 0);
    let base = number::<Tree::Arity>();
    let base_height = (leaves / upper.iter().product::<usize>()).ilog(base);
    [vec![base; base_height as usize], upper].concat()
}
